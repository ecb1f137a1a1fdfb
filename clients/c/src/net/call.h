/* One StreamFrames call, on a connection of its own. Nothing here waits for the network. */
#ifndef MVD_CALL_H
#define MVD_CALL_H

#include "net/reply.h"
#include "net/settings.h"
#include "os/socket.h"

typedef struct call call;

/* How a call ended. Failures of the link count as GRPC_UNAVAILABLE. */
typedef struct call_end {
    int status;
    mvd_message reason;
} call_end;

/* Starts connecting, or returns NULL if memory ran out. It keeps config, name and context. */
call *call_open(const settings *config, const address *name, const os_endpoint *endpoint,
                reply_handler handle, void *context);
/* Cancels the call if it is not over. */
void call_free(call *rpc);

/* Moves bytes both ways, and hands replies over. Returns NULL while the call goes on. */
const call_end *call_pump(call *rpc);
os_watch call_watch(const call *rpc);

/* Reports whether the call can take a message, or its end. */
bool call_ready(const call *rpc);
/* Returns the buffer for the next request. call_send sends it; without that nothing happens. */
buffer *call_compose(call *rpc);
void call_send(call *rpc);
/* Closes the sending side. */
void call_finish(call *rpc);

#endif
