/* Errors, clocks, memory and the process. The files in os/ make every call to the operating system.
 * One of their functions that returns an int gives a negative error number on failure. */
#ifndef MVD_SYSTEM_H
#define MVD_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "states are sent as they lie in memory, which must be little-endian"
#endif

/* Returns a system call's result, or the negative error number if the call failed. */
int os_checked(long result);
/* Describes a negative error number. */
const char *os_error(int error);

/* Times are in microseconds. */
#define MILLISECOND INT64_C(1000)
#define SECOND INT64_C(1000000)

int64_t os_now(void); /* monotonic */
int64_t os_wall_clock(void);
void os_sleep(int64_t duration);

uint64_t os_random(void);
void os_host_name(char *name, size_t size);
long os_process_id(void);
/* Closes a socket, a file or a wakeup. It ignores a negative handle. */
void os_close(int handle);

void *os_map(size_t size);
/* Maps memory that is followed by a page on which every access faults. It cannot be unmapped. */
void *os_map_fenced(size_t size);
/* Makes mapped memory zero, and gives its pages back until they are used again. */
void os_discard(void *memory, size_t size);
void os_unmap(void *memory, size_t size);
/* Makes the pages present, so that writing to them causes no page fault. Another thread may write
 * to the memory meanwhile. */
void os_prefault(void *memory, size_t size);

#endif
