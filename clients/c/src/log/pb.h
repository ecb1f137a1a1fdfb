/* The part of the protobuf wire format that stream.proto needs. */
#ifndef MVD_PB_H
#define MVD_PB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that belong to someone else. */
typedef struct span {
    const uint8_t *data;
    size_t size;
} span;

span span_of(const char *text);

/* Growing bytes; all zero is empty. Once memory runs out, writes do nothing and failed is set. */
typedef struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} buffer;

/* Returns room for more bytes at the end, or NULL. The caller adds what it used to size. */
uint8_t *buffer_room(buffer *out, size_t more);
void buffer_append(buffer *out, const void *data, size_t size);
span buffer_span(const buffer *in);
/* Empties it, and gives the memory back if an unusual message made it large. */
void buffer_clear(buffer *out);
void buffer_free(buffer *out);

/* The most that a field's tag and its number or length can take. Fields are 1 to 15. */
#define PB_OVERHEAD ((size_t)11)

/* The put functions write where the caller has made room, and return the end. */
uint8_t *pb_put_number(uint8_t *at, int field, uint64_t value); /* nothing for 0 */
uint8_t *pb_put_length(uint8_t *at, int field, size_t size);
size_t pb_number_size(uint64_t value);
/* A pair is a Configstring or a Command, which both have these two fields. */
enum {
    PAIR_NUMBER = 1,
    PAIR_BYTES
};
uint8_t *pb_put_pair(uint8_t *at, int field, uint32_t number, span bytes);
#define PB_PAIR_OVERHEAD ((size_t)12) /* for a number and a length below 65536 */

void pb_number(buffer *out, int field, uint64_t value);
void pb_bytes(buffer *out, int field, span bytes);

/* Brackets a field whose length is not yet known, and less than 256 MiB. */
#define PB_OPEN_SIZE ((size_t)5)
void pb_put_padded_length(uint8_t *at, int field, size_t size);
size_t pb_open(buffer *out);
void pb_close(buffer *out, int field, size_t opened);

/* Reads a message's fields in turn. Of value and bytes, the one that does not apply is empty. */
typedef struct pb_reader {
    span rest;
    bool malformed;
    uint64_t field;
    uint64_t value;
    span bytes;
} pb_reader;

bool pb_next(pb_reader *reader);
/* Returns the value of a field of a number type, or 0 if the message has none. */
uint64_t pb_find_number(span message, uint64_t field);
bool pb_read_pair(span message, uint64_t *number, span *bytes);

#endif
