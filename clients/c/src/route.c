#include "route.h"

#include <stdlib.h>
#include <string.h>

#include "text.h"

#define FIRST_LOOKUP_LIMIT (4 * SECOND)
#define REFRESH_LIMIT (250 * MILLISECOND)

/* Belongs to both the route and the thread, since either may be done with it first. */
struct lookup {
    int owners;
    address name;
    endpoints found;
    const char *reason;
};

static void release(lookup *job) {
    if (job && SUBTRACT(&job->owners, 1) == 0) {
        free(job);
    }
}

static void look_up(void *argument) {
    lookup *job = argument;
    job->found.count = os_resolve(job->name.host, job->name.port, false, job->found.items,
                                  ENDPOINT_LIMIT, &job->reason);
    release(job);
}

static lookup *start_lookup(const address *name) {
    lookup *job = calloc(1, sizeof *job);
    if (!job) {
        return NULL;
    }
    job->owners = 2;
    job->name = *name;
    if (!os_thread_start_detached(look_up, job)) {
        free(job);
        return NULL;
    }
    return job;
}

/* Brings the endpoints of the address in use up to date. Returns false while that is under way. */
static bool refresh(route *way, const char **reason) {
    const address *name = route_address(way);
    endpoints *known = &way->known[way->address];
    lookup **job = &way->lookups[way->address];
    if (!way->give_up) {
        if (os_resolve(name->host, name->port, true, known->items, 1, reason)) {
            known->count = 1;
            return true;
        }
        *job = *job ? *job : start_lookup(name);
        way->give_up = os_now() + (known->count ? REFRESH_LIMIT : FIRST_LOOKUP_LIMIT);
    }
    if (!*job) {
        *reason = "cannot start a thread";
    } else if (LOAD(&(*job)->owners) == 1) {
        *known = (*job)->found.count ? (*job)->found : *known;
        *reason = (*job)->reason;
        release(*job);
        *job = NULL;
    } else if (os_now() < way->give_up) {
        return false;
    } else {
        *reason = "the resolver does not answer";
    }
    way->give_up = 0;
    return true;
}

route_result route_endpoint(route *way, os_endpoint *endpoint, mvd_message *reason) {
    const endpoints *known = &way->known[way->address];
    if (!way->tried) {
        const char *fault = NULL;
        if (!refresh(way, &fault)) {
            return ROUTE_WAIT;
        }
        if (!known->count) {
            message_set(reason, "cannot look the name up: %s", fault);
            return ROUTE_FAILED;
        }
        /* A resolver may shuffle its answer. The node that has just failed must not come first. */
        way->first = !memcmp(known->items, &way->last_used, sizeof way->last_used);
    }
    *endpoint = way->last_used = known->items[(way->first + way->tried) % known->count];
    return ROUTE_FOUND;
}

const address *route_address(const route *way) {
    return &way->config->addresses[way->address];
}

bool route_advance(route *way) {
    if (++way->tried < way->known[way->address].count) {
        return false;
    }
    way->tried = 0;
    way->address = (way->address + 1) % way->config->address_count;
    return way->address == 0;
}

void route_free(route *way) {
    for (size_t i = 0; i < ADDRESS_LIMIT; i++) {
        release(way->lookups[i]);
    }
}
