/* Takes the place of the system's header, since glibc has getrandom only from 2.25 on. On a kernel
 * that lacks the call too, it fails. */
#ifndef MVD_PORTABLE_RANDOM_H
#define MVD_PORTABLE_RANDOM_H

#include <sys/syscall.h>
#include <sys/types.h>

#define GRND_NONBLOCK 1

long syscall(long number, ...);

static inline ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
    return syscall(SYS_getrandom, buffer, size, flags);
}

#endif
