#include "net/call.h"

#include <nghttp2/nghttp2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/text.h"
#include "os/tls.h"

/* Reads in one pump. A peer that floods must not keep the thread from its other work. */
#define READ_LIMIT 16

struct call {
    const settings *config;
    const address *name;
    reply_handler handle;
    void *context;

    int socket;
    bool connected;
    tls *tls;
    nghttp2_session *session;
    int32_t stream;
    bool blocked; /* the socket took less than there is to send */

    buffer request;
    size_t unsent; /* bytes at the end of request */
    bool finishing;

    buffer partial_reply;
    bool speaks_http2; /* an HTTP/2 frame has come */
    /* A GOAWAY has come. It ends only the streams past the last one that it names, which nghttp2
     * closes. Any other goes on (RFC 9113, section 6.8). */
    bool going_away;
    bool has_status;
    bool over;
    call_end end;
};

/* Ends the call. If it is over already, the first reason is kept. */
static void fail(call *rpc, int status, const char *reason) {
    if (!rpc->over) {
        rpc->over = true;
        rpc->end.status = status;
        message_set(&rpc->end.reason, "%s", reason);
    }
}

static bool is(span text, const char *expected) {
    return text.size == strlen(expected) && !memcmp(text.data, expected, text.size);
}

static ssize_t on_send(nghttp2_session *session, const uint8_t *data, size_t size, int flags,
                       void *context) {
    (void)session, (void)flags;
    call *rpc = context;
    mvd_message reason;
    int sent =
        rpc->tls ? tls_send(rpc->tls, data, size, &reason) : os_send(rpc->socket, data, size);
    if (sent < 0) {
        fail(rpc, GRPC_UNAVAILABLE, rpc->tls ? reason.text : os_error(sent));
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
    rpc->blocked = sent == 0;
    return sent ? sent : NGHTTP2_ERR_WOULDBLOCK;
}

static ssize_t on_body_wanted(nghttp2_session *session, int32_t stream, uint8_t *into, size_t size,
                              uint32_t *flags, nghttp2_data_source *source, void *context) {
    (void)session, (void)stream, (void)source;
    call *rpc = context;
    if (!rpc->unsent) {
        *flags |= rpc->finishing ? NGHTTP2_DATA_FLAG_EOF : 0;
        return rpc->finishing ? 0 : NGHTTP2_ERR_DEFERRED;
    }
    size = size < rpc->unsent ? size : rpc->unsent;
    memcpy(into, rpc->request.data + rpc->request.size - rpc->unsent, size);
    rpc->unsent -= size;
    return (ssize_t)size;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_data,
                     size_t name_size, const uint8_t *value_data, size_t value_size, uint8_t flags,
                     void *context) {
    (void)session, (void)flags;
    call *rpc = context;
    span name = {name_data, name_size};
    span value = {value_data, value_size};
    if (rpc->over || frame->hd.stream_id != rpc->stream) {
        return 0;
    }
    if (is(name, "grpc-status")) {
        rpc->has_status = true;
        rpc->end.status = reply_status(value);
    } else if (is(name, "grpc-message")) {
        reply_status_text(value, &rpc->end.reason);
    } else if (is(name, ":status") && !is(value, "200")) {
        mvd_message reason;
        message_set(&reason, "it answers with HTTP status %.*s", (int)value.size, value.data);
        fail(rpc, GRPC_UNKNOWN, reason.text);
    }
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data,
                   size_t size, void *context) {
    (void)session, (void)flags;
    call *rpc = context;
    if (!rpc->over && stream == rpc->stream) {
        const char *fault =
            reply_feed(&rpc->partial_reply, (span){data, size}, rpc->handle, rpc->context);
        if (fault) {
            fail(rpc, GRPC_INTERNAL, fault);
        }
    }
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context) {
    (void)session;
    call *rpc = context;
    uint8_t type = frame->hd.type;
    rpc->speaks_http2 = true;
    rpc->going_away |= type == NGHTTP2_GOAWAY;
    if ((type == NGHTTP2_HEADERS || type == NGHTTP2_DATA) && frame->hd.stream_id == rpc->stream &&
        frame->hd.flags & NGHTTP2_FLAG_END_STREAM) {
        if (!rpc->has_status) {
            fail(rpc, GRPC_UNKNOWN, "it ended the stream without a gRPC status");
        } else if (!rpc->over && !*rpc->end.reason.text) {
            message_set(&rpc->end.reason, "it ended the stream with status %d", rpc->end.status);
        }
        rpc->over = true;
    }
    return 0;
}

static int on_stream_closed(nghttp2_session *session, int32_t stream, uint32_t code,
                            void *context) {
    (void)session, (void)stream;
    call *rpc = context;
    bool turned_away = rpc->going_away && code == NGHTTP2_REFUSED_STREAM;
    fail(rpc, GRPC_UNAVAILABLE, turned_away ? "it is shutting down" : "it reset the stream");
    return 0;
}

static nghttp2_nv header(const char *name, const char *value) {
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                        NGHTTP2_NV_FLAG_NONE};
}

static bool new_session(call *rpc) {
    nghttp2_session_callbacks *callbacks;
    if (nghttp2_session_callbacks_new(&callbacks)) {
        return false;
    }
    nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_session *session;
    rpc->session = nghttp2_session_client_new(&session, callbacks, rpc) ? NULL : session;
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_settings_entry no_push = {NGHTTP2_SETTINGS_ENABLE_PUSH, 0};
    return rpc->session && !nghttp2_submit_settings(rpc->session, NGHTTP2_FLAG_NONE, &no_push, 1);
}

static void submit_request(call *rpc) {
    mvd_message reason;
    char token[TOKEN_LIMIT + 1];
    if (!settings_token(rpc->config, token, &reason)) {
        fail(rpc, GRPC_UNAUTHENTICATED, reason.text);
        return;
    }
    char bearer[sizeof "Bearer " + TOKEN_LIMIT];
    snprintf(bearer, sizeof bearer, "Bearer %s", token);
    nghttp2_nv headers[] = {
        header(":method", "POST"),
        header(":scheme", rpc->tls ? "https" : "http"),
        header(":authority", rpc->name->authority),
        header(":path", "/mvd.v1.RecorderService/StreamFrames"),
        header("content-type", "application/grpc"),
        header("te", "trailers"),
        header("user-agent", "libmvd"),
        header("authorization", bearer),
    };
    size_t count = sizeof headers / sizeof *headers - !*token;
    nghttp2_data_provider body = {.read_callback = on_body_wanted};
    rpc->stream = new_session(rpc)
                      ? nghttp2_submit_request(rpc->session, NULL, headers, count, &body, NULL)
                      : -1;
    if (rpc->stream < 0) {
        fail(rpc, GRPC_INTERNAL, "out of memory");
    }
}

/* Takes the connection as far towards an open request as it can go now. */
static void establish(call *rpc) {
    mvd_message reason;
    if (!rpc->connected) {
        int state = os_connected(rpc->socket);
        if (state < 0) {
            fail(rpc, GRPC_UNAVAILABLE, os_error(state));
        }
        if (state <= 0) {
            return;
        }
        rpc->connected = true;
        if (rpc->config->tls) {
            rpc->tls = tls_new(rpc->socket, rpc->name->host, rpc->config->ca_file, &reason);
        }
    }
    int secured = 1;
    if (rpc->config->tls) {
        secured = rpc->tls ? tls_handshake(rpc->tls, &reason) : -1;
    }
    if (secured < 0) {
        fail(rpc, GRPC_UNKNOWN, reason.text);
    } else if (secured) {
        submit_request(rpc);
    }
}

static void receive(call *rpc) {
    for (int i = 0; i < READ_LIMIT && !rpc->over; i++) {
        uint8_t data[16 << 10];
        mvd_message reason;
        int length = rpc->tls ? tls_receive(rpc->tls, data, sizeof data, &reason)
                              : os_receive(rpc->socket, data, sizeof data);
        if (length == 0) {
            return;
        }
        if (length < 0) {
            fail(rpc, GRPC_UNAVAILABLE, rpc->tls ? reason.text : os_error(length));
        } else if (nghttp2_session_mem_recv(rpc->session, data, (size_t)length) < 0) {
            fail(rpc, GRPC_INTERNAL, "it breaks the rules of HTTP/2");
        }
    }
}

static void exchange(call *rpc) {
    receive(rpc);
    if (!rpc->over &&
        (nghttp2_session_send(rpc->session) || !nghttp2_session_want_read(rpc->session))) {
        fail(rpc, rpc->going_away ? GRPC_UNAVAILABLE : GRPC_INTERNAL,
             rpc->going_away ? "it is shutting down" : "it breaks the rules of HTTP/2");
    }
    if (rpc->over && !rpc->speaks_http2) {
        mvd_message cause = rpc->end.reason;
        message_set(&rpc->end.reason, "%s (is this the gRPC port%s?)", cause.text,
                    rpc->tls ? "" : ", and does it want TLS");
    }
}

call *call_open(const settings *config, const address *name, const os_endpoint *endpoint,
                reply_handler handle, void *context) {
    call *rpc = malloc(sizeof *rpc);
    if (rpc) {
        *rpc = (call){.config = config, .name = name, .handle = handle, .context = context};
        rpc->socket = os_connect(endpoint);
        if (rpc->socket < 0) {
            fail(rpc, GRPC_UNAVAILABLE, os_error(rpc->socket));
        }
    }
    return rpc;
}

void call_free(call *rpc) {
    if (rpc) {
        nghttp2_session_del(rpc->session);
        tls_free(rpc->tls);
        os_close(rpc->socket);
        buffer_free(&rpc->request);
        buffer_free(&rpc->partial_reply);
        free(rpc);
    }
}

const call_end *call_pump(call *rpc) {
    if (!rpc->over && !rpc->session) {
        establish(rpc);
    }
    if (!rpc->over && rpc->session) {
        exchange(rpc);
    }
    return rpc->over ? &rpc->end : NULL;
}

os_watch call_watch(const call *rpc) {
    bool writing = !rpc->connected || rpc->blocked || (rpc->tls && tls_wants_write(rpc->tls));
    return (os_watch){rpc->socket, writing};
}

bool call_ready(const call *rpc) {
    return rpc->session && !rpc->over && !rpc->unsent && !rpc->finishing;
}

buffer *call_compose(call *rpc) {
    static const uint8_t prefix[GRPC_PREFIX_SIZE];
    buffer_clear(&rpc->request);
    buffer_append(&rpc->request, prefix, sizeof prefix);
    return &rpc->request;
}

void call_send(call *rpc) {
    if (rpc->request.failed) {
        fail(rpc, GRPC_INTERNAL, "out of memory");
        return;
    }
    size_t size = rpc->request.size - GRPC_PREFIX_SIZE;
    for (size_t i = 1; i < GRPC_PREFIX_SIZE; i++) {
        rpc->request.data[i] = (uint8_t)(size >> 8 * (4 - i));
    }
    rpc->unsent = rpc->request.size;
    nghttp2_session_resume_data(rpc->session, rpc->stream);
}

void call_finish(call *rpc) {
    rpc->finishing = true;
    nghttp2_session_resume_data(rpc->session, rpc->stream);
}
