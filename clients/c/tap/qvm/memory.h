/* A QVM's memory. An address is masked to fit, and never refused, because mods in use read and
 * write out of range and engines let them.
 *
 *     | memory, a power of two | guard, 64 KiB | a page that faults |
 *
 * A word, a structure or a string that begins in the memory may end in the guard, which belongs to
 * no one else. No structure is large enough to reach the guard's end, so a string ends there. */
#ifndef MVD_MEMORY_H
#define MVD_MEMORY_H

#include "log/pb.h"

#define QVM_GUARD_SIZE ((size_t)64 << 10)

/* All zero is none. */
typedef struct qvm_memory {
    uint8_t *bytes;
    uint32_t mask; /* the size less one */
    size_t mapped; /* the largest size that fits before the guard */
} qvm_memory;

/* Makes the memory all zero but for its first bytes. Earlier memory is never unmapped, because the
 * engine may still hold pointers into it. Returns false if there is no room. */
bool qvm_memory_reset(qvm_memory *memory, uint32_t size, span first_bytes);

static inline uint8_t *qvm_memory_at(const qvm_memory *memory, uint32_t address) {
    return memory->bytes + (address & memory->mask);
}

/* Returns the number of bytes from an address to the end of the memory. */
static inline uint32_t qvm_memory_room(const qvm_memory *memory, uint32_t address) {
    return memory->mask - (address & memory->mask) + 1;
}

/* These are memset, memmove and strncpy, and stop at the end of the memory. */
void qvm_memory_fill(const qvm_memory *memory, uint32_t to, uint8_t byte, uint32_t size);
void qvm_memory_copy(const qvm_memory *memory, uint32_t to, uint32_t from, uint32_t size);
void qvm_memory_copy_string(const qvm_memory *memory, uint32_t to, uint32_t from, uint32_t size);

#endif
