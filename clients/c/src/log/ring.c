#include "log/ring.h"

#include <stdlib.h>
#include <string.h>

#include "os/system.h"
#include "os/thread.h"

/* The header before each body. A kind of 0, with no other field, means that the next record is at
 * the start of the ring. */
typedef struct record {
    uint32_t kind;
    uint32_t lost_frames;
    int64_t captured;
    size_t size;
    uint8_t *outside; /* the body, if it does not follow */
} record;

static size_t record_size(size_t body) {
    return (sizeof(record) + body + 7) & ~(size_t)7;
}

static size_t after(const ring *queue, size_t position, const record *head) {
    position += record_size(head->outside ? 0 : head->size);
    return position == queue->capacity ? 0 : position;
}

bool ring_init(ring *queue, size_t capacity) {
    *queue = (ring){.capacity = capacity & ~(size_t)7};
    queue->data = os_map(queue->capacity);
    return queue->data != NULL;
}

void ring_free(ring *queue) {
    while (queue->tail != queue->head) {
        ring_drop_oldest(queue);
    }
    os_unmap(queue->data, queue->capacity);
}

static size_t used_inside(const ring *queue) {
    size_t tail = LOAD(&queue->tail);
    size_t head = LOAD(&queue->head);
    return head >= tail ? head - tail : queue->capacity - tail + head;
}

size_t ring_used(const ring *queue) {
    return used_inside(queue) + LOAD(&queue->outside);
}

size_t ring_high_mark(const ring *queue) {
    /* This leaves room for the largest frame, for as much again that wrapping around can waste, and
     * for the part that is reserved for essential entries. */
    const size_t least_spare = (size_t)640 << 10;
    size_t quarter = queue->capacity / 4;
    return queue->capacity - (quarter > least_spare ? quarter : least_spare);
}

static bool find_room(ring *queue, size_t body, size_t spare) {
    size_t size = record_size(body);
    size_t to_end = queue->capacity - queue->head;
    size_t skipped = size > to_end ? to_end : 0;
    queue->reserved_at = skipped ? 0 : queue->head;
    return used_inside(queue) + skipped + size + spare < queue->capacity;
}

uint8_t *ring_reserve(ring *queue, size_t size, bool essential) {
    size_t spare = essential ? queue->capacity / 64 : queue->capacity / 16 + LOAD(&queue->outside);
    queue->reserved_outside = NULL;
    if (find_room(queue, size, spare)) {
        return queue->data + queue->reserved_at + sizeof(record);
    }
    bool oversize = size > queue->capacity / 4 && ring_used(queue) < ring_high_mark(queue);
    if ((essential || oversize) && find_room(queue, 0, 0)) {
        queue->reserved_outside = malloc(size + 1);
    }
    return queue->reserved_outside;
}

void ring_commit(ring *queue, const entry *item) {
    record head = {item->kind, item->lost_frames, item->captured, item->body.size,
                   queue->reserved_outside};
    if (queue->reserved_at != queue->head) {
        memset(queue->data + queue->head, 0, sizeof head.kind);
    }
    if (head.outside) {
        ADD(&queue->outside, head.size);
    }
    memcpy(queue->data + queue->reserved_at, &head, sizeof head);
    ADD(&queue->count, 1);
    STORE(&queue->head, after(queue, queue->reserved_at, &head));
}

static size_t read_record(const ring *queue, size_t position, record *head) {
    memcpy(&head->kind, queue->data + position, sizeof head->kind);
    position = head->kind ? position : 0;
    memcpy(head, queue->data + position, sizeof *head);
    return position;
}

bool ring_read(const ring *queue, size_t *position, entry *item) {
    if (*position == LOAD(&queue->head)) {
        return false;
    }
    record head;
    size_t at = read_record(queue, *position, &head);
    const uint8_t *body = head.outside ? head.outside : queue->data + at + sizeof head;
    *item = (entry){head.kind, head.lost_frames, head.captured, {body, head.size}};
    *position = after(queue, at, &head);
    return true;
}

size_t ring_oldest(const ring *queue) {
    return queue->tail;
}

void ring_drop_oldest(ring *queue) {
    record head;
    size_t at = read_record(queue, queue->tail, &head);
    STORE(&queue->tail, after(queue, at, &head));
    if (head.outside) {
        SUBTRACT(&queue->outside, head.size);
        free(head.outside);
    }
}
