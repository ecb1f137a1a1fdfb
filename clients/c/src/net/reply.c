#include "net/reply.h"

#include "os/text.h"

static bool parse(span message, reply *answer) {
    *answer = (reply){.match_id = span_of(""), .notices = {.rest = message}};
    pb_reader in = {.rest = message};
    while (pb_next(&in)) {
        if (in.field == RESPONSE_DURABLE) {
            answer->durable = in.value;
        } else if (in.field == RESPONSE_RECEIVED) {
            answer->received = in.value;
        } else if (in.field == RESPONSE_MATCH_ID) {
            answer->match_id = in.bytes;
        } else if (in.field == RESPONSE_BATCH_MS) {
            answer->batch_ms = in.value;
        }
    }
    return !in.malformed;
}

bool reply_next_notice(reply *answer, span *notice) {
    while (pb_next(&answer->notices)) {
        if (answer->notices.field == RESPONSE_NOTICES) {
            *notice = answer->notices.bytes;
            return true;
        }
    }
    return false;
}

/* Takes bytes until partial has size of them, and reports whether it does. */
static bool fill(buffer *partial, span *bytes, size_t size) {
    size_t missing = size > partial->size ? size - partial->size : 0;
    size_t taken = missing < bytes->size ? missing : bytes->size;
    if (taken) {
        buffer_append(partial, bytes->data, taken);
        *bytes = (span){bytes->data + taken, bytes->size - taken};
    }
    return partial->size >= size;
}

const char *reply_feed(buffer *partial, span bytes, reply_handler handle, void *context) {
    while (fill(partial, &bytes, GRPC_PREFIX_SIZE)) {
        const uint8_t *prefix = partial->data;
        size_t size =
            (size_t)prefix[1] << 24 | (size_t)prefix[2] << 16 | (size_t)prefix[3] << 8 | prefix[4];
        if (prefix[0]) {
            return "a reply is compressed, or is not gRPC";
        }
        if (size > REPLY_LIMIT) {
            return "a reply is larger than 256 KiB";
        }
        if (!fill(partial, &bytes, GRPC_PREFIX_SIZE + size)) {
            break;
        }
        reply answer;
        if (!parse((span){partial->data + GRPC_PREFIX_SIZE, size}, &answer)) {
            return "a reply is malformed";
        }
        handle(context, &answer);
        buffer_clear(partial);
    }
    return partial->failed ? "out of memory" : NULL;
}

static int digit_value(uint8_t c) {
    if (c >= '0' && c <= '9') {
        return c - '0';
    }
    c |= 'a' - 'A';
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

int reply_status(span value) {
    int status = 0;
    for (size_t i = 0; i < value.size; i++) {
        int digit = digit_value(value.data[i]);
        status = 10 * status + digit;
        if (digit > 9 || status > GRPC_UNAUTHENTICATED) {
            return GRPC_UNKNOWN;
        }
    }
    return value.size ? status : GRPC_UNKNOWN;
}

void reply_status_text(span value, mvd_message *text) {
    uint8_t decoded[sizeof text->text] = {0};
    size_t length = 0;
    for (size_t i = 0; i < value.size && length < sizeof decoded - 1; i++) {
        uint8_t c = value.data[i];
        if (c == '%' && i + 2 < value.size) {
            int high = digit_value(value.data[i + 1]);
            int low = digit_value(value.data[i + 2]);
            if (high < 16 && low < 16) {
                c = (uint8_t)(high << 4 | low);
                i += 2;
            }
        }
        decoded[length++] = c ? c : ' ';
    }
    message_set(text, "%s", (const char *)decoded);
}
