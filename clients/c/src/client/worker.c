#include "client/worker.h"

#define SPILL_RETRY_INTERVAL SECOND
/* While the service takes nothing, a crash of the game loses no more than this. */
#define OUTAGE_SPILL_INTERVAL (5 * SECOND)

static void spill_down_to(worker *self, size_t keep) {
    const char *folder = self->config->spill_dir;
    if (!*folder || self->link.state == UPLINK_DELIVERED) {
        return;
    }
    int error = journal_spill(self->log, folder, self->config->spill_limit, keep);
    if (error && error != self->spill_error) {
        board_post(self->board, "cannot spill to %s: %s", folder,
                   error == JOURNAL_AT_LIMIT ? "the folder is at its limit" : os_error(error));
        self->spill_error = error;
    }
    self->next_spill_attempt = error ? os_now() + SPILL_RETRY_INTERVAL : 0;
}

/* Frees room in the ring: by spilling, and failing that by giving up received entries. */
static void make_room(worker *self) {
    size_t high = ring_high_mark(self->ring);
    int64_t now = os_now();
    /* A connection is no proof of health: a service whose disk is full still answers. */
    if (self->link.received > self->most_received || !journal_kept(self->log)) {
        self->most_received = self->link.received;
        self->next_outage_spill = now + OUTAGE_SPILL_INTERVAL;
        self->spill_error = self->log->file || self->next_spill_attempt ? self->spill_error : 0;
    }
    if (now >= self->next_outage_spill) {
        self->next_outage_spill = now + OUTAGE_SPILL_INTERVAL;
        spill_down_to(self, 0);
    } else if (now >= self->next_spill_attempt && ring_used(self->ring) > high / 2) {
        spill_down_to(self, high / 4);
    }
    journal *log = self->log;
    while (ring_used(self->ring) > high && !log->broken &&
           log->base.sequence < self->link.received && log->base.sequence < log->sent) {
        journal_forget(log, log->base.sequence + 1);
    }
}

static void publish(worker *self) {
    const uplink *link = &self->link;
    mvd_status status = {
        .connected = link->connected,
        .failed = link->state == UPLINK_FAILED,
        .address = link->address,
        .match_id = link->connected ? link->match_id : (mvd_message){""},
        .error = link->error,
        .spill_used = self->log->file ? (uint64_t)self->log->file->size : 0,
        .earlier_runs = self->backfill.count,
    };
    board_set_status(self->board, &status);
    if (status.failed && !self->failed) {
        board_post(self->board, "gave up streaming: %s", link->error.text);
        STORE(&self->failed, true);
    }
    STORE(&self->forgotten, (size_t)self->log->base.sequence);
    STORE(&self->failed_rounds, link->failed_rounds);
    STORE(&self->waits_for_room, link->waits_for_room);
}

static void step(worker *self) {
    /* Keep the live stream open until the backfill is done. Its Hello is what makes the service
     * wait for the earlier runs. */
    self->link.closing = LOAD(&self->closing) && !self->backfill.count;
    uplink_step(&self->link);
    /* Backfill also while the service is full: an earlier run's match may be what fills it. */
    backfill_step(&self->backfill, self->link.connected || self->link.waits_for_room);
    make_room(self);
    unsigned ordered = LOAD(&self->spills_ordered);
    if (ordered != self->spills_done) {
        spill_down_to(self, 0);
    }
    publish(self);
    STORE(&self->spills_done, ordered);
}

static void wait_for_work(worker *self) {
    if (LOAD(&self->hurry)) {
        uplink_hurry(&self->link);
    }
    int64_t until = self->next_batch;
    os_watch live = uplink_watch(&self->link, &until);
    os_watch earlier = backfill_watch(&self->backfill, &until);
    bool woken = os_wait(self->wakeup, live, earlier, until - os_now());
    if (woken || os_now() >= self->next_batch) {
        self->next_batch = os_now() + uplink_batch_time(&self->link);
        self->link.due = true;
    }
}

/* Tells the console whether the entries of a failed log were spilled or lost. */
static void report_leftovers(worker *self) {
    size_t entries = journal_kept(self->log);
    if (ring_used(self->ring)) {
        board_post(self->board, "%zu entries are not delivered, and %s given up", entries,
                   self->log->file ? "the last of them are" : "are");
    } else if (self->log->file) {
        board_post(self->board, "%zu entries are kept in %s", entries, self->log->file->path);
    }
}

static void run(void *argument) {
    worker *self = argument;
    os_prefault(self->ring->data, self->ring->capacity);
    backfill_search(&self->backfill);
    self->next_outage_spill = os_now() + OUTAGE_SPILL_INTERVAL;
    while (!LOAD(&self->quitting)) {
        step(self);
        if (self->link.state != UPLINK_WORKING) {
            break;
        }
        wait_for_work(self);
    }
    spill_down_to(self, 0);
    publish(self);
    if (self->link.state == UPLINK_FAILED) {
        report_leftovers(self);
    }
    uplink_free(&self->link);
    backfill_free(&self->backfill);
    STORE(&self->ended, true);
}

bool worker_start(worker *self, const settings *config, ring *queue, board *shared, int64_t epoch) {
    self->config = self->backfill.config = config;
    self->board = self->backfill.board = shared;
    self->ring = queue;
    self->wakeup = os_wakeup_open();
    self->log = journal_new(config->server_id, queue, epoch);
    if (self->wakeup >= 0 && self->log) {
        uplink_init(&self->link, config, self->log, shared);
        self->link.pending_runs = &self->backfill.hello_field;
        publish(self);
        self->thread = os_thread_start(run, self);
    }
    if (!self->thread) {
        os_close(self->wakeup);
        journal_free(self->log);
    }
    return self->thread != NULL;
}

void worker_wake(worker *self) {
    os_wakeup_signal(self->wakeup);
}

void worker_stop(worker *self) {
    STORE(&self->quitting, true);
    worker_wake(self);
    os_thread_join(self->thread);
    os_close(self->wakeup);
    journal_free(self->log);
}
