#include "log/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/system.h"
#include "os/thread.h"

journal *journal_new(const char *server_id, ring *queue, int64_t epoch) {
    journal *log = calloc(1, sizeof *log);
    if (log) {
        log->server_id = server_id;
        log->ring = queue;
        log->epoch = epoch;
        snprintf(log->run_id, sizeof log->run_id, "%016" PRIx64 "%016" PRIx64, os_random(),
                 os_random());
    }
    return log;
}

/* Counts an earlier run's entries. It also moves the run's clock forward if an entry is later. */
static void count_entries(journal *log, spill *file) {
    int64_t offset = log->file_oldest;
    entry item;
    log->file_last = log->base.sequence;
    log->incomplete = log->base.map_sequence != 0;
    while (spill_read(file, &offset, &item)) {
        log->file_last++;
        if (item.kind == KIND_GAME_STATE || item.kind == KIND_MAP_END) {
            log->incomplete = item.kind == KIND_GAME_STATE;
        }
        if (item.captured > journal_clock(log)) {
            log->epoch = os_now() - item.captured;
        }
    }
    log->damaged = offset != file->size;
}

journal *journal_adopt(const char *server_id, spill *file) {
    journal *log = calloc(1, sizeof *log);
    if (!log) {
        return NULL;
    }
    entry header;
    log->server_id = server_id;
    log->file_oldest = SPILL_FIRST_RECORD;
    if (!spill_read(file, &log->file_oldest, &header) || !base_load(&log->base, header.body)) {
        journal_free(log);
        return NULL;
    }
    for (pb_reader in = {.rest = header.body}; pb_next(&in);) {
        if (in.field == HELLO_RUN_ID && in.bytes.size < RUN_ID_SIZE) {
            memcpy(log->run_id, in.bytes.data, in.bytes.size);
        }
    }
    log->epoch = os_now() - (os_wall_clock() - header.captured);
    count_entries(log, file);
    log->file = file;
    journal_rewind(log);
    return log;
}

void journal_free(journal *log) {
    if (log) {
        spill_close(log->file);
        base_free(&log->base);
        free(log);
    }
}

int64_t journal_clock(const journal *log) {
    return os_now() - log->epoch;
}

/* The ring's count can wrap in a 32-bit build, so use the result only in differences. */
static size_t last_sequence(const journal *log) {
    return log->ring ? LOAD(&log->ring->count) : (size_t)log->file_last;
}

size_t journal_kept(const journal *log) {
    return last_sequence(log) - (size_t)log->base.sequence;
}

size_t journal_unsent(const journal *log) {
    return last_sequence(log) - (size_t)log->sent;
}

void journal_describe(const journal *log, buffer *hello) {
    pb_bytes(hello, HELLO_SERVER_ID, span_of(log->server_id));
    pb_bytes(hello, HELLO_RUN_ID, span_of(log->run_id));
    base_describe(&log->base, hello);
}

void journal_rewind(journal *log) {
    log->sent = log->base.sequence;
    log->file_next = log->file_oldest;
    log->ring_next = log->ring ? ring_oldest(log->ring) : 0;
}

bool journal_next(journal *log, entry *item) {
    bool found;
    if (log->sent < log->file_last) {
        found = spill_read(log->file, &log->file_next, item);
        log->broken |= !found;
    } else {
        found = log->ring && ring_read(log->ring, &log->ring_next, item);
    }
    log->sent += found;
    return found;
}

static bool forget_oldest(journal *log) {
    entry item;
    if (log->base.sequence < log->file_last) {
        return spill_read(log->file, &log->file_oldest, &item) && base_apply(&log->base, &item);
    }
    size_t position = ring_oldest(log->ring);
    if (!ring_read(log->ring, &position, &item) || !base_apply(&log->base, &item)) {
        return false;
    }
    ring_drop_oldest(log->ring);
    return true;
}

void journal_forget(journal *log, uint64_t sequence) {
    while (!log->broken && log->base.sequence < sequence && log->base.sequence < log->sent) {
        log->broken = !forget_oldest(log);
    }
    if (log->ring && log->file && log->base.sequence >= log->file_last) {
        spill_remove(log->file);
        log->file = NULL;
    }
}

/* With no file the oldest kept entry is in the ring, so the base is the one that a file needs. */
static int create_file(journal *log, const char *folder, uint64_t *room) {
    buffer hello = {0};
    journal_describe(log, &hello);
    uint64_t size = SPILL_FIRST_RECORD + SPILL_RECORD_OVERHEAD + hello.size;
    int error = hello.failed ? -ENOMEM : JOURNAL_AT_LIMIT;
    if (!hello.failed && size < *room) {
        entry header = {0, 0, os_wall_clock() - journal_clock(log), buffer_span(&hello)};
        log->file = spill_create(folder, log->run_id, &header, &error);
    }
    if (log->file) {
        *room -= size;
        log->file_last = log->base.sequence;
        log->file_oldest = log->file_next = log->file->size;
    }
    buffer_free(&hello);
    return error;
}

/* Entries leave the ring only after the file has been synced. */
static int move_entries(journal *log, uint64_t room, size_t excess) {
    size_t position = ring_oldest(log->ring);
    uint64_t last = log->file_last;
    uint64_t moved = 0;
    uint64_t already_sent = 0;
    int result = 0;
    for (entry item; moved < excess && ring_read(log->ring, &position, &item);) {
        if (moved + SPILL_RECORD_OVERHEAD + item.body.size > room) {
            result = JOURNAL_AT_LIMIT;
            break;
        }
        spill_append(log->file, &item);
        moved += SPILL_RECORD_OVERHEAD + item.body.size;
        if (++last <= log->sent) {
            already_sent = moved;
        }
    }
    int error = moved ? spill_commit(log->file) : 0;
    if (error) {
        return error;
    }
    for (; log->file_last < last; log->file_last++) {
        ring_drop_oldest(log->ring);
    }
    log->file_next += (int64_t)already_sent;
    if (log->sent <= last) {
        log->ring_next = ring_oldest(log->ring);
    }
    return result;
}

int journal_spill(journal *log, const char *folder, uint64_t limit, size_t keep) {
    size_t used = ring_used(log->ring);
    if (used <= keep) {
        return 0;
    }
    uint64_t taken = spill_folder_size(folder);
    uint64_t room = taken < limit ? limit - taken : 0;
    int error = log->file ? 0 : create_file(log, folder, &room);
    return error ? error : move_entries(log, room, keep ? used - keep : SIZE_MAX);
}
