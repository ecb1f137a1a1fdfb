#include "check.h"

enum {
    ENTRIES = 3000
};

/* Some are too large for the ring. */
static size_t size_of(uint32_t number) {
    return number % 500 == 499 ? MIB + number : number * 7919 % 5000;
}

static bool add(ring *queue, uint32_t number, size_t size, bool essential) {
    uint8_t *body = ring_reserve(queue, size + 100, essential);
    if (body) {
        memset(body, (uint8_t)number, size);
        ring_commit(queue, &(entry){KIND_FRAME, number, number, {body, size}});
    }
    return body != NULL;
}

static void produce(void *queue) {
    for (uint32_t number = 0; number < ENTRIES; number++) {
        EVENTUALLY(add(queue, number, size_of(number), false));
    }
}

TEST(ring_carries_entries_between_threads_in_order) {
    ring queue;
    CHECK(ring_init(&queue, MIB));
    os_thread *producer = os_thread_start(produce, &queue);
    size_t position = 0;
    for (uint32_t number = 0; number < ENTRIES; number++) {
        entry item;
        EVENTUALLY(ring_read(&queue, &position, &item));
        size_t size = size_of(number);
        CHECK(item.lost_frames == number && item.captured == number && item.body.size == size);
        CHECK(!size || (item.body.data[0] == (uint8_t)number &&
                        item.body.data[size - 1] == (uint8_t)number));
        ring_drop_oldest(&queue);
    }
    os_thread_join(producer);
    CHECK(ring_used(&queue) == 0 && queue.count == ENTRIES);
    ring_free(&queue);
}

TEST(full_ring_still_takes_essential_entries) {
    ring queue;
    CHECK(ring_init(&queue, MIB));
    while (add(&queue, 0, 1000, false)) {
    }
    CHECK(ring_used(&queue) > MIB / 8 * 7 && ring_used(&queue) < MIB);
    for (int i = 0; i < 300; i++) {
        CHECK(add(&queue, 0, 16000, true));
    }
    CHECK(!add(&queue, 0, 1, false) && !add(&queue, 0, MIB, false));
    ring_free(&queue);
}

TEST(largest_frame_fits_wherever_the_ring_stands_below_its_high_mark) {
    ring queue;
    CHECK(ring_init(&queue, MIB));
    mvd_frame largest = {.entity_count = MVD_MAX_ENTITIES, .player_count = MVD_MAX_CLIENTS};
    for (int i = 0; i < 1000; i++) {
        CHECK(add(&queue, 0, random_below(9000), false));
        while (ring_used(&queue) > ring_high_mark(&queue)) {
            ring_drop_oldest(&queue);
        }
        CHECK(ring_reserve(&queue, slots_bound(&largest), false) && !queue.reserved_outside);
    }
    ring_free(&queue);
}
