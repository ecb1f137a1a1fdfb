/* Delivers one journal as docs/stream.md asks of a client: it batches, takes acknowledgements,
 * and after any failure resends on a new stream, to the next address. */
#ifndef MVD_UPLINK_H
#define MVD_UPLINK_H

#include "log/journal.h"
#include "net/board.h"
#include "net/call.h"
#include "net/route.h"

typedef enum uplink_state {
    UPLINK_WORKING,
    UPLINK_DELIVERED, /* the log is closed, and the service has all of it */
    UPLINK_FAILED     /* for good */
} uplink_state;

typedef struct uplink {
    /* The owner sets these. */
    const buffer *pending_runs; /* more fields for the Hello, or NULL */
    bool closing;               /* the journal gets no more entries */
    bool due;                   /* it is time to send what there is */

    /* The owner reads these. */
    uplink_state state;
    bool connected;
    bool waits_for_room; /* the service said that it is full, and has taken nothing since */
    uint64_t received;
    unsigned failed_rounds; /* in all; a round tries each address once */
    mvd_message address;
    mvd_message match_id; /* as of the latest reply */
    mvd_message error;

    journal *log;
    board *board;
    route route;
    call *call;
    bool hello_sent;
    uint64_t batch_ms;      /* as of the latest reply */
    uint64_t refused_after; /* the last entry that the service had when it ran out of room */
    int64_t retry_at;
    int64_t opened_at;
    int64_t heard_at;
    int64_t sent_at;
    int64_t last_captured;
    unsigned backoff;  /* failed rounds in this outage */
    uint32_t reported; /* a bit for each status that the console has seen in this outage */
    bool announced;    /* the console knows of the connection */
} uplink;

/* It keeps all three pointers, and link must not move. */
void uplink_init(uplink *link, const settings *config, journal *log, board *shared);
void uplink_free(uplink *link);

/* Does what can be done without waiting. */
void uplink_step(uplink *link);
/* Returns how long to collect entries before they are due. */
int64_t uplink_batch_time(const uplink *link);
/* Cuts a pause between two attempts short. */
void uplink_hurry(uplink *link);
/* Returns what to wait for before the next step, and lowers *until if a timer ends sooner. */
os_watch uplink_watch(const uplink *link, int64_t *until);

#endif
