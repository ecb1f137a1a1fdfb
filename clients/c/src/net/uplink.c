#include "net/uplink.h"

#define HEARTBEAT_INTERVAL SECOND
#define SILENCE_LIMIT (4 * SECOND)
#define SHORTEST_PAUSE (5 * MILLISECOND) /* while the game waits, or a name lookup runs */
#define FIRST_PAUSE (50 * MILLISECOND)
#define LONGEST_PAUSE (2 * SECOND)
#define REFUSAL_PAUSE (3 * SECOND) /* after a refusal that only the operator can fix */

/* Small messages keep memory low here, and in a service that a whole fleet is catching up with.
 * The entry that passes this size must still fit gRPC's buffers of 32 KiB. */
#define MESSAGE_SIZE ((size_t)24 << 10)
#define MESSAGES_A_STEP 16

/* A busy service asks for fewer messages. A crash of the game loses what has been collected. */
#define SHORTEST_BATCH_MS 100
#define LONGEST_BATCH_MS 500

static bool is_live(const uplink *link) {
    return link->log->ring != NULL;
}

/* The last entry that the service is known to have. */
static uint64_t last_taken(const uplink *link) {
    uint64_t forgotten = link->log->base.sequence;
    return link->received > forgotten ? link->received : forgotten;
}

void uplink_init(uplink *link, const settings *config, journal *log, board *shared) {
    *link = (uplink){.log = log, .board = shared, .route = {.config = config}};
    message_set(&link->address, "%s", route_address(&link->route)->authority);
}

static void close_call(uplink *link) {
    call_free(link->call);
    link->call = NULL;
    link->connected = link->hello_sent = false;
    link->batch_ms = 0;
}

void uplink_free(uplink *link) {
    close_call(link);
    route_free(&link->route);
}

/* ---- Failures ---- */

static void end(uplink *link, uplink_state state) {
    close_call(link);
    link->state = state;
}

/* The jitter keeps a fleet from coming back all at once. */
static int64_t pause_after(unsigned failures) {
    int64_t pause = failures < 6 ? FIRST_PAUSE << failures : LONGEST_PAUSE;
    return pause / 2 + (int64_t)(os_random() % (uint64_t)(pause / 2));
}

/* The console gets one line for each kind of failure in an outage. */
static void report_failure(uplink *link, int status) {
    if (link->reported >> status & 1) {
        return;
    }
    link->reported |= (uint32_t)1 << status;
    link->announced = false;
    if (status == GRPC_RESOURCE_EXHAUSTED) {
        board_post(link->board, "%s for room at %s; the frames are kept",
                   is_live(link) ? "waiting" : "an earlier run waits", link->error.text);
    } else if (is_live(link)) {
        board_post(link->board, "cannot stream to %s; will keep trying", link->error.text);
    }
}

static void attempt_failed(uplink *link, int status, const char *reason) {
    message_set(&link->error, "%s: %s", route_address(&link->route)->authority, reason);
    if (status == GRPC_INVALID_ARGUMENT || status == GRPC_ALREADY_EXISTS ||
        status == GRPC_FAILED_PRECONDITION) {
        end(link, UPLINK_FAILED);
        return;
    }
    close_call(link);
    report_failure(link, status);
    if (status == GRPC_RESOURCE_EXHAUSTED) {
        link->refused_after = last_taken(link);
        link->waits_for_room = true;
    }
    int64_t pause = pause_after(0);
    if (route_advance(&link->route)) {
        pause = pause_after(link->backoff++);
        link->failed_rounds++;
    }
    if (status == GRPC_ABORTED || status == GRPC_UNAUTHENTICATED ||
        status == GRPC_PERMISSION_DENIED) {
        pause += REFUSAL_PAUSE;
    }
    link->retry_at = os_now() + pause;
}

static void call_ended(uplink *link, const call_end *how) {
    if (how->status != GRPC_OK) {
        attempt_failed(link, how->status, how->reason.text);
    } else if (link->closing && !journal_kept(link->log)) {
        end(link, UPLINK_DELIVERED);
    } else {
        attempt_failed(link, GRPC_UNAVAILABLE, "it ended the stream before it had the whole log");
    }
}

/* ---- Receiving ---- */

/* Tells the console that the stream works, and if the match ended during the outage. The service's
 * own notice of that may have been lost with the last stream, or with its catalog. */
static void report_connection(uplink *link, const reply *answer) {
    *link->error.text = 0;
    message_set(&link->address, "%s", route_address(&link->route)->authority);
    if (!link->announced) {
        board_post(link->board, "connected to %s as %s", link->address.text, link->log->server_id);
        link->announced = true;
    }
    reply unread = *answer;
    span notice;
    if (*link->match_id.text && !answer->match_id.size && !reply_next_notice(&unread, &notice)) {
        board_post(link->board, "\"%s\" is no longer being recorded", link->match_id.text);
    }
}

/* A full service still answers each Hello. The wait for room is over only once it takes an entry.
 */
static void note_progress(uplink *link) {
    if (link->waits_for_room && last_taken(link) > link->refused_after) {
        link->waits_for_room = false;
        link->reported = 0;
    }
    link->waits_for_room &= journal_kept(link->log) != 0;
    if (!link->waits_for_room && link->heard_at - link->opened_at > SILENCE_LIMIT) {
        link->backoff = link->reported = 0; /* it is healthy, so the next outage is a new one */
    }
}

static void on_reply(void *context, reply *answer) {
    uplink *link = context;
    if (!link->hello_sent) {
        return;
    }
    link->heard_at = os_now();
    link->batch_ms = answer->batch_ms;
    /* The mark can go down: after a failover, this node lacks what the last one had received. */
    link->received = answer->received < link->log->sent ? answer->received : link->log->sent;
    journal_forget(link->log, answer->durable);
    note_progress(link);
    bool was_connected = link->connected;
    link->connected = !link->waits_for_room;
    if (!is_live(link)) {
        return;
    }
    if (link->connected && !was_connected) {
        report_connection(link, answer);
    }
    if (link->connected) {
        message_set(&link->match_id, "%.*s", (int)answer->match_id.size, answer->match_id.data);
    }
    for (span notice; reply_next_notice(answer, &notice);) {
        board_post(link->board, "%.*s", (int)notice.size, notice.data);
    }
}

/* ---- Sending ---- */

static void add_entry(uplink *link, buffer *request, const entry *item) {
    uint8_t head[4 * PB_OVERHEAD];
    uint8_t *at = pb_put_number(head, ENTRY_SEQUENCE, link->log->sent);
    at = pb_put_number(at, ENTRY_CAPTURED, (uint64_t)item->captured);
    at = pb_put_number(at, ENTRY_LOST_FRAMES, item->lost_frames);
    at = pb_put_length(at, (int)item->kind, item->body.size);
    size_t head_size = (size_t)(at - head);

    uint8_t field[PB_OVERHEAD];
    at = pb_put_length(field, REQUEST_ENTRIES, head_size + item->body.size);
    buffer_append(request, field, (size_t)(at - field));
    buffer_append(request, head, head_size);
    buffer_append(request, item->body.data, item->body.size);
    link->last_captured = item->captured;
}

static void add_hello(uplink *link, buffer *request) {
    mvd_message client;
    message_set(&client, "libmvd %s", mvd_version());
    journal_rewind(link->log);
    size_t opened = pb_open(request);
    journal_describe(link->log, request);
    pb_number(request, HELLO_BACKFILL, !is_live(link));
    if (link->pending_runs) {
        buffer_append(request, link->pending_runs->data, link->pending_runs->size);
    }
    pb_bytes(request, HELLO_CLIENT, span_of(client.text));
    pb_close(request, REQUEST_HELLO, opened);
    link->hello_sent = link->due = true;
}

static bool add_entries(uplink *link, buffer *request) {
    bool any = false;
    for (entry item; link->due && request->size < MESSAGE_SIZE;) {
        link->due = journal_next(link->log, &item);
        if (link->due) {
            add_entry(link, request, &item);
            any = true;
        }
    }
    return any;
}

/* A heartbeat promises that nothing more was captured up to its time. The game thread sets
 * entry_pending before it reads the clock, so this must read the clock first and that flag second.
 * If an entry may be missing, the heartbeat repeats the last time. Otherwise the service could end
 * a match as complete without that entry. */
static void add_heartbeat(uplink *link, buffer *request) {
    entry beat = {.kind = KIND_HEARTBEAT, .captured = journal_clock(link->log)};
    if (!is_live(link) || LOAD(&link->log->ring->entry_pending) || journal_unsent(link->log)) {
        beat.captured = link->last_captured;
    }
    add_entry(link, request, &beat);
}

/* Gives the call its next message or its end, and reports whether there was one. */
static bool send_next(uplink *link) {
    int64_t now = os_now();
    bool quiet = now - link->sent_at >= HEARTBEAT_INTERVAL;
    buffer *request = call_compose(link->call);
    link->due |= quiet || link->closing;
    if (!link->hello_sent) {
        add_hello(link, request);
    } else if (!add_entries(link, request)) {
        if (link->closing && !link->log->incomplete && !journal_unsent(link->log)) {
            call_finish(link->call);
            return true;
        }
        if (!quiet) {
            return false;
        }
        add_heartbeat(link, request);
    }
    pb_number(request, REQUEST_CLOCK, (uint64_t)journal_clock(link->log));
    pb_number(request, REQUEST_BACKLOG, journal_unsent(link->log));
    call_send(link->call);
    link->sent_at = now;
    return true;
}

/* ---- Stepping ---- */

static void dial(uplink *link) {
    os_endpoint endpoint;
    mvd_message reason = {"out of memory"};
    route_result found = route_endpoint(&link->route, &endpoint, &reason);
    if (found == ROUTE_WAIT) {
        link->retry_at = os_now() + SHORTEST_PAUSE;
        return;
    }
    if (found == ROUTE_FOUND) {
        link->call =
            call_open(link->route.config, route_address(&link->route), &endpoint, on_reply, link);
        link->opened_at = link->heard_at = os_now();
    }
    if (!link->call) {
        attempt_failed(link, GRPC_UNAVAILABLE, reason.text);
    }
}

void uplink_step(uplink *link) {
    if (link->state == UPLINK_WORKING && !link->call && os_now() >= link->retry_at) {
        dial(link);
    }
    const call_end *how = link->call ? call_pump(link->call) : NULL;
    for (int i = 0; i < MESSAGES_A_STEP && link->call && call_ready(link->call) && send_next(link);
         i++) {
        how = call_pump(link->call);
    }
    if (link->log->broken) {
        message_set(&link->error, "an entry could not be read back from the spill file or memory");
        end(link, UPLINK_FAILED);
    } else if (how) {
        call_ended(link, how);
    } else if (link->connected && link->log->incomplete && !journal_kept(link->log)) {
        /* The file stops in the middle of a map. Closing the stream would tell the service that the
         * log is complete, so cancel it, and the service declares the gap. */
        end(link, UPLINK_DELIVERED);
    } else if (link->call && os_now() - link->heard_at > SILENCE_LIMIT) {
        attempt_failed(link, GRPC_UNAVAILABLE, "it has been silent for 4 s");
    }
}

int64_t uplink_batch_time(const uplink *link) {
    uint64_t ms = link->batch_ms < LONGEST_BATCH_MS ? link->batch_ms : LONGEST_BATCH_MS;
    return (int64_t)(ms > SHORTEST_BATCH_MS ? ms : SHORTEST_BATCH_MS) * MILLISECOND;
}

void uplink_hurry(uplink *link) {
    int64_t soon = os_now() + SHORTEST_PAUSE;
    link->retry_at = link->retry_at < soon ? link->retry_at : soon;
}

os_watch uplink_watch(const uplink *link, int64_t *until) {
    if (link->call) {
        *until = link->due && call_ready(link->call) ? 0 : *until;
        return call_watch(link->call);
    }
    if (link->state == UPLINK_WORKING && link->retry_at < *until) {
        *until = link->retry_at;
    }
    return (os_watch){-1, false};
}
