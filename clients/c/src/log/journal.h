/* One run's log as the background thread holds it: a base, then the entries in the spill file,
 * then those in the ring. The journal of an earlier run has no ring. */
#ifndef MVD_JOURNAL_H
#define MVD_JOURNAL_H

#include "log/base.h"
#include "log/ring.h"
#include "log/spill.h"

#define RUN_ID_SIZE 65

typedef struct journal {
    const char *server_id;
    char run_id[RUN_ID_SIZE];
    int64_t epoch; /* os_now when the run's clock read zero */
    ring *ring;
    bool broken;     /* a kept entry could not be read back */
    bool incomplete; /* an earlier run's file stops in the middle of a map */
    bool damaged;    /* that file has bytes after its last sound record */

    spill *file;
    uint64_t file_last;  /* the sequence number of the file's last entry */
    int64_t file_oldest; /* the offset of the oldest kept entry */

    uint64_t sent; /* the last entry that journal_next gave */
    int64_t file_next;
    size_t ring_next;

    base base;
} journal;

/* Both keep server_id, and return NULL on failure. Adopting reads the whole file, and takes it
 * over if it succeeds. */
journal *journal_new(const char *server_id, ring *queue, int64_t epoch);
journal *journal_adopt(const char *server_id, spill *file);
/* Leaves the spill file on disk. */
void journal_free(journal *log);

int64_t journal_clock(const journal *log);
size_t journal_kept(const journal *log);
size_t journal_unsent(const journal *log);

/* Writes a Hello's ids, first sequence number, base and open starts. */
void journal_describe(const journal *log, buffer *hello);

/* Makes the oldest kept entry the next. */
void journal_rewind(journal *log);
/* The entry's body lasts until the next call on the journal. */
bool journal_next(journal *log, entry *item);
/* Applies the entries up to a sequence number to the base, and drops them. Unsent ones stay. */
void journal_forget(journal *log, uint64_t sequence);

/* Moves entries to the spill file until the ring uses at most keep bytes. Returns 0, an error of
 * the disk, or JOURNAL_AT_LIMIT if the folder would pass limit. */
int journal_spill(journal *log, const char *folder, uint64_t limit, size_t keep);
#define JOURNAL_AT_LIMIT 1

#endif
