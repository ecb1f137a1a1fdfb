/* The background thread. It alone touches the network and the disk. */
#ifndef MVD_WORKER_H
#define MVD_WORKER_H

#include "net/backfill.h"

typedef struct worker {
    /* Set by the game thread, which then calls worker_wake. */
    bool closing;            /* deliver the rest, and end */
    bool quitting;           /* spill the rest, and end */
    bool hurry;              /* the game waits, so do not pause between attempts */
    unsigned spills_ordered; /* counts the requests to spill everything */

    /* Set by the background thread, for the game thread. */
    bool failed;
    bool ended;
    bool waits_for_room;
    size_t forgotten; /* entries no longer kept; wraps as the ring's count does */
    unsigned failed_rounds;
    unsigned spills_done;

    /* Fixed while the thread runs. */
    const settings *config;
    ring *ring;
    board *board;
    int wakeup;
    os_thread *thread;

    /* Only the background thread uses these. */
    journal *log;
    uplink link;
    backfill backfill;
    int64_t next_batch;
    uint64_t most_received; /* the highest "received" mark of any stream */
    int64_t next_outage_spill;
    int64_t next_spill_attempt;
    int spill_error; /* the last one printed, so that it is not repeated */
} worker;

/* Starts the thread in a zeroed worker, which keeps the pointers. The run's clock counts from
 * epoch. If it returns false, do not call worker_stop. */
bool worker_start(worker *self, const settings *config, ring *queue, board *shared, int64_t epoch);
void worker_wake(worker *self);
/* Waits while the thread spills what is left and ends, and then frees its journal. */
void worker_stop(worker *self);

#endif
