#define _GNU_SOURCE

#include "os/system.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

int os_checked(long result) {
    return result < 0 ? -errno : (int)result;
}

const char *os_error(int error) {
    return strerror(-error);
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

int64_t os_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

int64_t os_wall_clock(void) {
    return read_clock(CLOCK_REALTIME);
}

void os_sleep(int64_t duration) {
    struct timespec pause = {(time_t)(duration / SECOND), (long)(duration % SECOND * 1000)};
    nanosleep(&pause, NULL);
}

uint64_t os_random(void) {
    uint64_t value;
    if (getrandom(&value, sizeof value, GRND_NONBLOCK) == (ssize_t)sizeof value) {
        return value;
    }
    /* Early in a boot there is no entropy. A run's id only has to differ from earlier ones. */
    return (uint64_t)os_wall_clock() * 0x9E3779B97F4A7C15U + (uint64_t)getpid();
}

void os_host_name(char *name, size_t size) {
    memset(name, 0, size);
    gethostname(name, size - 1);
}

long os_process_id(void) {
    return getpid();
}

void os_close(int handle) {
    if (handle >= 0) {
        close(handle);
    }
}

void *os_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *os_map_fenced(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size = (size + page - 1) / page * page;
    char *memory = os_map(size + page);
    if (memory && mprotect(memory + size, page, PROT_NONE)) {
        munmap(memory, size + page);
        return NULL;
    }
    return memory;
}

void os_discard(void *memory, size_t size) {
    if (madvise(memory, size, MADV_DONTNEED)) {
        memset(memory, 0, size); /* the pages are locked */
    }
}

void os_unmap(void *memory, size_t size) {
    if (memory) {
        munmap(memory, size);
    }
}

void os_prefault(void *memory, size_t size) {
    /* In pieces, since each call holds a lock that the game's own mmap needs. Kernels before
     * 5.14 refuse, and then pages come as they are first written. */
    const size_t piece = (size_t)64 << 10;
    for (size_t at = 0; at < size; at += piece) {
        madvise((char *)memory + at, size - at < piece ? size - at : piece, MADV_POPULATE_WRITE);
    }
}
