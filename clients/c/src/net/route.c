#include "net/route.h"

#include <stdlib.h>
#include <string.h>

#include "os/text.h"
#include "os/thread.h"

#define FIRST_LOOKUP_LIMIT (4 * SECOND)
#define REFRESH_LIMIT (250 * MILLISECOND)

/* The route and the lookup's thread share this, and the last one to release it frees it. */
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
static bool refresh(route *self, const char **reason) {
    const address *name = route_address(self);
    endpoints *known = &self->known[self->address];
    lookup **job = &self->lookups[self->address];
    if (!self->lookup_deadline) {
        if (os_resolve(name->host, name->port, true, known->items, 1, reason)) {
            known->count = 1;
            return true;
        }
        *job = *job ? *job : start_lookup(name);
        self->lookup_deadline = os_now() + (known->count ? REFRESH_LIMIT : FIRST_LOOKUP_LIMIT);
    }
    if (!*job) {
        *reason = "cannot start a thread";
    } else if (LOAD(&(*job)->owners) == 1) {
        *known = (*job)->found.count ? (*job)->found : *known;
        *reason = (*job)->reason;
        release(*job);
        *job = NULL;
    } else if (os_now() < self->lookup_deadline) {
        return false;
    } else {
        *reason = "the resolver does not answer";
    }
    self->lookup_deadline = 0;
    return true;
}

route_result route_endpoint(route *self, os_endpoint *endpoint, mvd_message *reason) {
    const endpoints *known = &self->known[self->address];
    if (!self->tried) {
        const char *fault = NULL;
        if (!refresh(self, &fault)) {
            return ROUTE_WAIT;
        }
        if (!known->count) {
            message_set(reason, "cannot look the name up: %s", fault);
            return ROUTE_FAILED;
        }
        /* A resolver may shuffle its answer, so skip the first endpoint if it has just failed. */
        self->first = !memcmp(known->items, &self->last_used, sizeof self->last_used);
    }
    *endpoint = self->last_used = known->items[(self->first + self->tried) % known->count];
    return ROUTE_FOUND;
}

const address *route_address(const route *self) {
    return &self->config->addresses[self->address];
}

bool route_advance(route *self) {
    if (++self->tried < self->known[self->address].count) {
        return false;
    }
    self->tried = 0;
    self->address = (self->address + 1) % self->config->address_count;
    return self->address == 0;
}

void route_free(route *self) {
    for (size_t i = 0; i < ADDRESS_LIMIT; i++) {
        release(self->lookups[i]);
    }
}
