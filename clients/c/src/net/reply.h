/* Parses what the service sends. None of it is trusted. */
#ifndef MVD_REPLY_H
#define MVD_REPLY_H

#include "log/wire.h"
#include "mvd.h"

#define REPLY_LIMIT ((size_t)256 << 10)

/* One StreamFramesResponse. Its spans last until the handler returns. */
typedef struct reply {
    uint64_t durable;
    uint64_t received;
    uint64_t batch_ms;
    span match_id;
    pb_reader notices;
} reply;

bool reply_next_notice(reply *answer, span *notice);

typedef void (*reply_handler)(void *context, reply *answer);

/* Takes the next bytes of the response body, cut anywhere, and calls handle for each message that
 * they complete. partial holds the rest between calls. Returns NULL, or what is wrong. */
const char *reply_feed(buffer *partial, span bytes, reply_handler handle, void *context);

/* These decode the trailers grpc-status and grpc-message. */
int reply_status(span value);
void reply_status_text(span value, mvd_message *text);

#endif
