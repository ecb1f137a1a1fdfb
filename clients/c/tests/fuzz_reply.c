/* libFuzzer's target: no input crashes the reply parser, where it is cut makes no difference, and
 * no control character reaches the console. */
#include <stdlib.h>
#include <string.h>

#include "net/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void mix(uint64_t *digest, span bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        *digest = *digest * 31 + bytes.data[i];
    }
}

static void digest_reply(void *context, reply *answer) {
    uint64_t *digest = context;
    *digest = (*digest * 31 + answer->durable) * 31 + answer->received + 1;
    mix(digest, answer->match_id);
    for (span notice; reply_next_notice(answer, &notice);) {
        mix(digest, notice);
    }
}

static uint64_t digest_stream(span bytes, size_t piece) {
    uint64_t digest = 0;
    buffer partial = {0};
    const char *fault = NULL;
    for (size_t at = 0; at < bytes.size && !fault; at += piece) {
        span part = {bytes.data + at, bytes.size - at < piece ? bytes.size - at : piece};
        fault = reply_feed(&partial, part, digest_reply, &digest);
    }
    buffer_free(&partial);
    mix(&digest, span_of(fault));
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span bytes = {data, size};
    mvd_message text;
    reply_status_text(bytes, &text);
    int status = reply_status(bytes);
    if (digest_stream(bytes, size) != digest_stream(bytes, 1 + size % 7) || status < 0 ||
        status > GRPC_UNAUTHENTICATED || strpbrk(text.text, "\n\r\x1B\x7F")) {
        abort();
    }
    return 0;
}
