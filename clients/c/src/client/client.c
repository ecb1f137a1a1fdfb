/* A client's life: opening, waiting, status and closing. */
#include "client/client.h"

#include <stdlib.h>

#include "client/state.h"

#define COMMANDS_SIZE ((size_t)16 << 10)
#define SPILL_WAIT_MS 2000

static void client_free(mvd_client *client) {
    level_free(&client->level);
    buffer_free(&client->commands);
    os_mutex_free(client->board.mutex);
    ring_free(&client->ring);
    settings_free(&client->config);
    free(client);
}

static bool start(mvd_client *client, size_t buffer_size) {
    client->epoch = os_now() - 1; /* so that the clock never reads 0, which means "unset" */
    client->board.mutex = os_mutex_new();
    return client->board.mutex && buffer_room(&client->commands, COMMANDS_SIZE) &&
           slots_grow(&client->level.slots, MVD_MAX_ENTITIES) &&
           ring_init(&client->ring, buffer_size) &&
           worker_start(&client->worker, &client->config, &client->ring, &client->board,
                        client->epoch);
}

mvd_result mvd_open(const mvd_options *options, mvd_client **client, mvd_message *reason) {
    *client = calloc(1, sizeof **client);
    if (!*client) {
        message_set(reason, "out of memory");
        return MVD_NO_MEMORY;
    }
    mvd_result result = settings_load(&(*client)->config, options, reason);
    if (result == MVD_OK && !start(*client, options->buffer_size)) {
        message_set(reason, "out of memory, threads or file descriptors");
        result = MVD_NO_MEMORY;
    }
    if (result != MVD_OK) {
        client_free(*client);
        *client = NULL;
    }
    return result;
}

bool client_has_failed(mvd_client *client) {
    return client_health(client) != MVD_OK;
}

bool client_has_ended(const mvd_client *client) {
    return LOAD(&client->worker.ended);
}

bool client_has_room(const mvd_client *client) {
    return ring_used(&client->ring) < ring_high_mark(&client->ring);
}

const char *client_server_id(const mvd_client *client) {
    return client->config.server_id;
}

span client_configstring(const mvd_client *client, int index) {
    return level_configstring(&client->level, (size_t)index);
}

static size_t backlog(const mvd_client *client) {
    return client->ring.count - LOAD(&client->worker.forgotten);
}

void mvd_get_status(mvd_client *client, mvd_status *status) {
    board_get_status(&client->board, status);
    status->backlog = backlog(client);
    status->buffer_used = ring_used(&client->ring);
    status->lost_frames = client->lost_frames;
}

bool mvd_next_notice(mvd_client *client, mvd_message *notice) {
    return board_take(&client->board, notice);
}

static int64_t deadline_after(int timeout_ms) {
    return timeout_ms < 0 ? INT64_MAX : os_now() + timeout_ms * MILLISECOND;
}

/* Sleeps a moment, unless waiting longer is of no use. Waiting takes no lock, since ioquake3 shuts
 * down from inside its signal handlers. */
static bool keep_waiting(const mvd_client *client, int64_t deadline) {
    if (LOAD(&client->worker.ended) || os_now() >= deadline) {
        return false;
    }
    os_sleep(MILLISECOND);
    return true;
}

/* Returns whether the entries so far are delivered, spilled or only in memory. */
static mvd_result outcome(mvd_client *client) {
    if (client_health(client) != MVD_OK) {
        return MVD_FAILED;
    }
    bool in_memory = ring_used(&client->ring) != 0;
    size_t entries = backlog(client);
    if (!entries) {
        return MVD_OK;
    }
    return in_memory ? client_fail(client, MVD_TIMEOUT, "%zu entries are not delivered", entries)
                     : client_fail(client, MVD_SPILLED, "%zu entries wait in %s", entries,
                                   client->config.spill_dir);
}

mvd_result mvd_wait_for_room(mvd_client *client, int timeout_ms) {
    /* Stay below the high mark, above which the worker gives up entries that are not durable. */
    size_t enough = ring_high_mark(&client->ring) / 4 * 3;
    if (ring_used(&client->ring) <= enough) {
        return client_health(client);
    }
    int64_t deadline = deadline_after(timeout_ms);
    worker_wake(&client->worker);
    while (ring_used(&client->ring) > enough) {
        if (!keep_waiting(client, deadline)) {
            return client_health(client) != MVD_OK
                       ? MVD_FAILED
                       : client_fail(client, MVD_FULL, "the buffer is still full");
        }
    }
    return MVD_OK;
}

mvd_result mvd_flush(mvd_client *client, int timeout_ms) {
    worker *thread = &client->worker;
    int64_t deadline = deadline_after(timeout_ms);
    /* Wait for two failed rounds, since the current one may have passed an endpoint that works. */
    unsigned before = LOAD(&thread->failed_rounds);
    STORE(&thread->hurry, true);
    worker_wake(thread);
    while (backlog(client) && !LOAD(&thread->waits_for_room) &&
           LOAD(&thread->failed_rounds) - before < 2 && keep_waiting(client, deadline)) {
    }
    STORE(&thread->hurry, false);
    if (backlog(client) && *client->config.spill_dir) {
        unsigned order = ADD(&thread->spills_ordered, 1);
        deadline = deadline_after(SPILL_WAIT_MS);
        worker_wake(thread);
        while (LOAD(&thread->spills_done) != order && keep_waiting(client, deadline)) {
        }
    }
    return outcome(client);
}

mvd_result mvd_close(mvd_client *client, int timeout_ms, mvd_message *reason) {
    if (!client) {
        return MVD_OK;
    }
    int64_t deadline = deadline_after(timeout_ms);
    mvd_end_map(client);
    STORE(&client->worker.closing, true);
    worker_wake(&client->worker);
    while (keep_waiting(client, deadline)) {
    }
    worker_stop(&client->worker);
    mvd_result result = outcome(client);
    if (result != MVD_OK) {
        message_set(reason, "%s", client->error.text);
    }
    client_free(client);
    return result;
}
