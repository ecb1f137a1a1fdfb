/* A spill file: the oldest undelivered entries of one run, named RUN_ID.mvdspill.
 *
 *     file   = "MVDSPILL" u32:version=1 record*
 *     record = u32:crc u32:size u32:kind u32:lost_frames i64:captured_us body
 *
 * Integers are little-endian. The CRC-32 covers the rest of its record. The first record has kind
 * 0: its body is a Hello with the ids, the first sequence number, the base and any open starts, and
 * its time is the wall clock at which the run's clock read zero. Each later record is the log's
 * next entry. Whoever does more than read a file's header holds a lock on it. */
#ifndef MVD_SPILL_H
#define MVD_SPILL_H

#include "log/wire.h"

#define SPILL_SUFFIX ".mvdspill"
#define SPILL_UNFINISHED_SUFFIX SPILL_SUFFIX ".new"
#define SPILL_RECORD_OVERHEAD 24
#define SPILL_FIRST_RECORD 12

typedef struct spill {
    char *path;
    int handle;
    int64_t size;    /* of what is synced */
    int64_t written; /* beyond size while appending */
    int error;       /* of the appends since the last commit */
    buffer pending;  /* appended and not yet written */
    buffer body;     /* of the record last read */
    uint32_t crc_table[256];
} spill;

/* Makes a file, whole or not at all. On failure it returns NULL and sets *error. */
spill *spill_create(const char *folder, const char *run_id, const entry *header, int *error);

typedef enum spill_open_result {
    SPILL_OPENED,
    SPILL_MISSING, /* gone or out of reach */
    SPILL_FOREIGN, /* of another version */
    SPILL_DAMAGED  /* opened, but not a spill file */
} spill_open_result;

/* Opens a file, to read its header. Unless *file is NULL, the caller closes it. */
spill_open_result spill_open(const char *path, spill **file);
/* Takes an opened file for all other uses, unless it is in use or gone. */
bool spill_claim(spill *file);

/* Appended entries count once a commit succeeds. A failed one takes them all back. */
void spill_append(spill *file, const entry *item);
int spill_commit(spill *file);

/* Gives the record at *offset, if a sound one is there, and moves past it. The body lasts until
 * the next read. */
bool spill_read(spill *file, int64_t *offset, entry *item);

/* Each of these frees the file. Setting aside adds ".bad" to its name. */
void spill_close(spill *file);
int spill_remove(spill *file);
int spill_set_aside(spill *file);

/* The bytes of all spill files in a folder, those set aside included. */
uint64_t spill_folder_size(const char *folder);

#endif
