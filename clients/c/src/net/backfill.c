#include "net/backfill.h"

#include <stdio.h>
#include <string.h>

#include "os/file.h"

static int set_aside(backfill *work, spill *file, const char *why) {
    board_post(work->board, "set %s aside: %s", file->path, why);
    return spill_set_aside(file);
}

/* Reports whether a file's header names this server, and reads the run's id from it. */
static bool is_ours(const backfill *work, span hello, earlier_run *run) {
    span id = span_of(work->config->server_id);
    bool ours = false;
    for (pb_reader in = {.rest = hello}; pb_next(&in);) {
        if (in.field == HELLO_SERVER_ID) {
            ours = in.bytes.size == id.size && !memcmp(in.bytes.data, id.data, id.size);
        } else if (in.field == HELLO_RUN_ID && in.bytes.size < RUN_ID_SIZE) {
            memcpy(run->run_id, in.bytes.data, in.bytes.size);
        }
    }
    return ours;
}

static void insert(backfill *work, earlier_run run) {
    for (size_t i = 0; i < work->count; i++) {
        if (run.began < work->runs[i].began) {
            earlier_run later = work->runs[i];
            work->runs[i] = run;
            run = later;
        }
    }
    if (work->count < BACKFILL_LIMIT) {
        work->runs[work->count++] = run;
    } else {
        spill_close(run.file);
        work->more = true;
    }
}

static void examine_file(void *context, const char *name, int64_t size) {
    (void)size;
    backfill *work = context;
    bool unfinished = text_ends_with(name, SPILL_UNFINISHED_SUFFIX);
    if (!unfinished && !text_ends_with(name, SPILL_SUFFIX)) {
        return;
    }
    char path[OS_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%.255s", work->config->spill_dir, name);
    earlier_run run = {0};
    spill_open_result found = spill_open(path, &run.file);
    int64_t offset = SPILL_FIRST_RECORD;
    entry header;
    if (found == SPILL_MISSING) {
        return;
    }
    bool sound = found == SPILL_OPENED && spill_read(run.file, &offset, &header);
    /* Never lock another server's file: if that server searched just then, it would skip it. */
    if ((sound && !unfinished && !is_ours(work, header.body, &run)) || !spill_claim(run.file)) {
        spill_close(run.file);
    } else if (unfinished) {
        spill_remove(run.file); /* it never held an entry */
    } else if (found == SPILL_FOREIGN) {
        board_post(work->board, "left %s alone: it is of another version", path);
        spill_close(run.file);
    } else if (!sound) {
        set_aside(work, run.file, "its header is damaged");
    } else {
        run.began = header.captured;
        buffer_free(&run.file->body);
        insert(work, run);
    }
}

static void list_runs(backfill *work) {
    buffer_clear(&work->hello_field);
    for (size_t i = 0; i < work->count; i++) {
        pb_bytes(&work->hello_field, HELLO_PENDING_RUN_IDS, span_of(work->runs[i].run_id));
    }
}

void backfill_search(backfill *work) {
    const char *folder = work->config->spill_dir;
    if (!*folder) {
        return;
    }
    work->more = false;
    int error = os_folder_create(folder);
    error = error ? error : os_folder_list(folder, examine_file, work);
    if (error) {
        board_post(work->board, "cannot use the spill folder %s: %s", folder, os_error(error));
    }
    list_runs(work);
}

/* Moves on to the next file. If the last one could not be removed or renamed, the folder is not
 * searched again, since the search would find the same file. */
static void next_run(backfill *work, int error) {
    memmove(work->runs, work->runs + 1, --work->count * sizeof *work->runs);
    list_runs(work);
    work->more &= !error;
    if (!work->count && work->more) {
        backfill_search(work);
    }
}

static void begin_delivery(backfill *work) {
    spill *file = work->runs[0].file;
    work->runs[0].file = NULL;
    work->log = journal_adopt(work->config->server_id, file);
    if (!work->log) {
        next_run(work, set_aside(work, file, "its header cannot be loaded"));
        return;
    }
    uplink_init(&work->link, work->config, work->log, work->board);
    work->link.closing = true;
}

static void drop_journal(backfill *work) {
    uplink_free(&work->link);
    journal_free(work->log);
    work->log = NULL;
}

static void end_delivery(backfill *work) {
    spill *file = work->log->file;
    work->log->file = NULL;
    int error;
    if (work->link.state == UPLINK_FAILED) {
        error = set_aside(work, file, work->link.error.text);
    } else if (work->log->damaged) {
        error = set_aside(work, file, "it is damaged, and only what comes before was delivered");
    } else {
        error = spill_remove(file);
        board_post(work->board, "delivered what an earlier run left in the spill folder");
    }
    drop_journal(work);
    next_run(work, error);
}

void backfill_step(backfill *work, bool reachable) {
    if (!work->log && work->count && reachable) {
        begin_delivery(work);
    }
    if (work->log) {
        uplink_step(&work->link);
        if (work->link.state != UPLINK_WORKING) {
            end_delivery(work);
        }
    }
}

os_watch backfill_watch(const backfill *work, int64_t *until) {
    return work->log ? uplink_watch(&work->link, until) : (os_watch){-1, false};
}

void backfill_free(backfill *work) {
    if (work->log) {
        drop_journal(work);
    }
    for (size_t i = 0; i < work->count; i++) {
        spill_close(work->runs[i].file);
    }
    buffer_free(&work->hello_field);
}
