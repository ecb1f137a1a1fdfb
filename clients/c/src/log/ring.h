/* The send buffer: a queue of entries from the game thread to the background thread, without a
 * lock. An entry that is larger than the ring can hold lies on the heap, and so does one that may
 * not be dropped when the ring is full. */
#ifndef MVD_RING_H
#define MVD_RING_H

#include "log/wire.h"

typedef struct ring {
    uint8_t *data;
    size_t capacity;

    /* Both threads use these. */
    size_t head;        /* where the next entry goes */
    size_t tail;        /* the oldest entry */
    size_t outside;     /* bytes on the heap */
    size_t count;       /* entries ever added; may wrap */
    bool entry_pending; /* a frame is being added, or was dropped and is not yet declared */

    /* Only the writer uses these. */
    size_t reserved_at;
    uint8_t *reserved_outside;
} ring;

bool ring_init(ring *queue, size_t capacity);
void ring_free(ring *queue);
size_t ring_used(const ring *queue);
/* Returns the number of used bytes above which a large frame may not fit. */
size_t ring_high_mark(const ring *queue);

/* For the writer: returns room for a body of up to size bytes, or NULL. The last of the room is
 * kept for essential entries. A commit must follow, whose body is the start of that room. */
uint8_t *ring_reserve(ring *queue, size_t size, bool essential);
void ring_commit(ring *queue, const entry *item);

/* For the reader: gives the entry at *position, if there is one, and moves past it. */
bool ring_read(const ring *queue, size_t *position, entry *item);
size_t ring_oldest(const ring *queue);
void ring_drop_oldest(ring *queue);

#endif
