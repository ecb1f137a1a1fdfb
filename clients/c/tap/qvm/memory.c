#include "qvm/memory.h"

#include <string.h>

#include "os/system.h"

bool qvm_memory_reset(qvm_memory *memory, uint32_t size, span first_bytes) {
    if (memory->bytes) {
        os_discard(memory->bytes, memory->mapped + QVM_GUARD_SIZE);
    }
    /* Sizes are powers of two, so what is left behind adds up to less than the new memory. */
    if (!memory->bytes || size > memory->mapped) {
        uint8_t *bytes = os_map_fenced(size + QVM_GUARD_SIZE);
        if (!bytes) {
            return false;
        }
        memory->bytes = bytes;
        memory->mapped = size;
    }
    memory->mask = size - 1;
    memcpy(memory->bytes, first_bytes.data, first_bytes.size);
    return true;
}

static uint32_t fitted(const qvm_memory *memory, uint32_t address, uint32_t size) {
    uint32_t room = qvm_memory_room(memory, address);
    return size < room ? size : room;
}

void qvm_memory_fill(const qvm_memory *memory, uint32_t to, uint8_t byte, uint32_t size) {
    memset(qvm_memory_at(memory, to), byte, fitted(memory, to, size));
}

void qvm_memory_copy(const qvm_memory *memory, uint32_t to, uint32_t from, uint32_t size) {
    memmove(qvm_memory_at(memory, to), qvm_memory_at(memory, from),
            fitted(memory, to, fitted(memory, from, size)));
}

void qvm_memory_copy_string(const qvm_memory *memory, uint32_t to, uint32_t from, uint32_t size) {
    size = fitted(memory, to, size);
    const uint8_t *source = qvm_memory_at(memory, from);
    size_t length = fitted(memory, from, size);
    const uint8_t *end = memchr(source, 0, length);
    length = end ? (size_t)(end - source) : length;
    memmove(qvm_memory_at(memory, to), source, length);
    memset(qvm_memory_at(memory, to) + length, 0, size - length);
}
