#include "log/pb.h"

#include <stdlib.h>
#include <string.h>

enum {
    VARINT = 0,
    FIXED64 = 1,
    DELIMITED = 2,
    FIXED32 = 5
};

#define KEPT_CAPACITY ((size_t)64 << 10)

span span_of(const char *text) {
    return (span){(const uint8_t *)text, text ? strlen(text) : 0};
}

uint8_t *buffer_room(buffer *out, size_t more) {
    if (out->failed) {
        return NULL;
    }
    if (!out->data || more > out->capacity - out->size) {
        size_t capacity = out->size + out->size / 2 + more + 256;
        uint8_t *data = realloc(out->data, capacity);
        if (!data) {
            out->failed = true;
            return NULL;
        }
        out->data = data;
        out->capacity = capacity;
    }
    return out->data + out->size;
}

void buffer_append(buffer *out, const void *data, size_t size) {
    uint8_t *at = buffer_room(out, size);
    if (at && size) {
        memcpy(at, data, size);
        out->size += size;
    }
}

span buffer_span(const buffer *in) {
    return (span){in->data, in->size};
}

void buffer_clear(buffer *out) {
    if (out->capacity > KEPT_CAPACITY) {
        buffer_free(out);
    }
    out->size = 0;
    out->failed = false;
}

void buffer_free(buffer *out) {
    free(out->data);
    *out = (buffer){0};
}

static uint8_t *put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *at++ = (uint8_t)(value | 0x80);
    }
    *at++ = (uint8_t)value;
    return at;
}

uint8_t *pb_put_number(uint8_t *at, int field, uint64_t value) {
    if (!value) {
        return at;
    }
    *at = (uint8_t)(field << 3 | VARINT);
    return put_varint(at + 1, value);
}

uint8_t *pb_put_length(uint8_t *at, int field, size_t size) {
    *at = (uint8_t)(field << 3 | DELIMITED);
    return put_varint(at + 1, size);
}

size_t pb_number_size(uint64_t value) {
    uint8_t scratch[PB_OVERHEAD];
    return (size_t)(pb_put_number(scratch, 1, value) - scratch);
}

uint8_t *pb_put_pair(uint8_t *at, int field, uint32_t number, span bytes) {
    at = pb_put_length(at, field, pb_number_size(number) + pb_number_size(bytes.size) + bytes.size);
    at = pb_put_number(at, PAIR_NUMBER, number);
    if (bytes.size) {
        at = pb_put_length(at, PAIR_BYTES, bytes.size);
        memcpy(at, bytes.data, bytes.size);
    }
    return at + bytes.size;
}

void pb_number(buffer *out, int field, uint64_t value) {
    uint8_t head[PB_OVERHEAD];
    buffer_append(out, head, (size_t)(pb_put_number(head, field, value) - head));
}

void pb_bytes(buffer *out, int field, span bytes) {
    uint8_t head[PB_OVERHEAD];
    buffer_append(out, head, (size_t)(pb_put_length(head, field, bytes.size) - head));
    buffer_append(out, bytes.data, bytes.size);
}

void pb_put_padded_length(uint8_t *at, int field, size_t size) {
    at[0] = (uint8_t)(field << 3 | DELIMITED);
    at[1] = (uint8_t)(size | 0x80);
    at[2] = (uint8_t)(size >> 7 | 0x80);
    at[3] = (uint8_t)(size >> 14 | 0x80);
    at[4] = (uint8_t)(size >> 21);
}

size_t pb_open(buffer *out) {
    static const uint8_t blank[PB_OPEN_SIZE];
    buffer_append(out, blank, sizeof blank);
    return out->size;
}

void pb_close(buffer *out, int field, size_t opened) {
    if (!out->failed) {
        pb_put_padded_length(out->data + opened - PB_OPEN_SIZE, field, out->size - opened);
    }
}

static bool take(span *from, uint64_t size, span *taken) {
    if (size > from->size) {
        return false;
    }
    *taken = (span){from->data, (size_t)size};
    from->data += size;
    from->size -= (size_t)size;
    return true;
}

static bool take_varint(span *from, uint64_t *value) {
    span byte;
    *value = 0;
    for (int shift = 0; shift < 64 && take(from, 1, &byte); shift += 7) {
        *value |= (uint64_t)(*byte.data & 0x7F) << shift;
        if (*byte.data < 0x80) {
            return true;
        }
    }
    return false;
}

static bool take_field(pb_reader *reader) {
    uint64_t tag;
    uint64_t size;
    span skipped;
    if (!take_varint(&reader->rest, &tag)) {
        return false;
    }
    reader->field = tag >> 3;
    reader->value = 0;
    reader->bytes = span_of("");
    switch (tag & 7) {
    case VARINT:
        return take_varint(&reader->rest, &reader->value);
    case DELIMITED:
        return take_varint(&reader->rest, &size) && take(&reader->rest, size, &reader->bytes);
    case FIXED64:
        return take(&reader->rest, 8, &skipped);
    case FIXED32:
        return take(&reader->rest, 4, &skipped);
    default:
        return false;
    }
}

bool pb_next(pb_reader *reader) {
    if (reader->malformed || !reader->rest.size) {
        return false;
    }
    reader->malformed = !take_field(reader);
    return !reader->malformed;
}

uint64_t pb_find_number(span message, uint64_t field) {
    uint64_t value = 0;
    for (pb_reader reader = {.rest = message}; pb_next(&reader);) {
        value = reader.field == field ? reader.value : value;
    }
    return value;
}

bool pb_read_pair(span message, uint64_t *number, span *bytes) {
    pb_reader reader = {.rest = message};
    *number = 0;
    *bytes = span_of("");
    while (pb_next(&reader)) {
        if (reader.field == PAIR_NUMBER) {
            *number = reader.value;
        } else if (reader.field == PAIR_BYTES) {
            *bytes = reader.bytes;
        }
    }
    return !reader.malformed;
}
