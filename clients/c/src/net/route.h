/* Tries the service's addresses in turn, and the endpoints of each. Names are looked up on threads
 * of their own, so a slow resolver does not delay the other stream, spilling or closing. */
#ifndef MVD_ROUTE_H
#define MVD_ROUTE_H

#include "net/settings.h"
#include "os/socket.h"

#define ENDPOINT_LIMIT 16

typedef struct endpoints {
    os_endpoint items[ENDPOINT_LIMIT];
    size_t count;
} endpoints;

typedef struct lookup lookup;

/* Set config, and zero the rest. */
typedef struct route {
    const settings *config;
    size_t address;          /* the one in use */
    size_t tried;            /* of its endpoints */
    size_t first;            /* the endpoint with which its turn began */
    int64_t lookup_deadline; /* when to stop waiting for its lookup, or 0 */
    os_endpoint last_used;
    endpoints known[ADDRESS_LIMIT]; /* kept for when the resolver fails */
    lookup *lookups[ADDRESS_LIMIT];
} route;

typedef enum route_result {
    ROUTE_FOUND,
    ROUTE_WAIT,
    ROUTE_FAILED
} route_result;

/* Gives the endpoint to try. After ROUTE_WAIT ask again soon. Otherwise call route_advance when
 * the attempt is over. */
route_result route_endpoint(route *self, os_endpoint *endpoint, mvd_message *reason);
const address *route_address(const route *self);
/* Moves on, and reports whether that completes a round. */
bool route_advance(route *self);
void route_free(route *self);

#endif
