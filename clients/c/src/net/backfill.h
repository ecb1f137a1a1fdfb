/* Delivers the spill files of this server's earlier runs, oldest first, and removes them. */
#ifndef MVD_BACKFILL_H
#define MVD_BACKFILL_H

#include "net/uplink.h"

/* Files held at once. The folder is searched again when they are done. */
#define BACKFILL_LIMIT 32

typedef struct earlier_run {
    spill *file; /* NULL while its journal has it */
    int64_t began;
    char run_id[RUN_ID_SIZE];
} earlier_run;

/* Set config and board, and zero the rest. */
typedef struct backfill {
    const settings *config;
    board *board;
    earlier_run runs[BACKFILL_LIMIT];
    size_t count;
    bool more;          /* the folder had more files than fit here */
    buffer hello_field; /* the runs' ids, for the live stream's Hello */
    journal *log;       /* of runs[0], while it is being delivered */
    uplink link;
} backfill;

void backfill_search(backfill *work);
/* No new delivery begins unless the service is reachable. */
void backfill_step(backfill *work, bool reachable);
os_watch backfill_watch(const backfill *work, int64_t *until);
void backfill_free(backfill *work);

#endif
