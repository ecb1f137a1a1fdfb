/* Everything that the library and the tap ask of the operating system. A function that returns
 * an int gives a negative error number on failure, for os_error. */
#ifndef MVD_PLATFORM_H
#define MVD_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "states are sent as they lie in memory, which must be little-endian"
#endif

/* For words that two threads share. */
#define LOAD(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_add_fetch(place, value, __ATOMIC_SEQ_CST)
#define SUBTRACT(place, value) __atomic_sub_fetch(place, value, __ATOMIC_SEQ_CST)

/* Times are in microseconds. */
#define MILLISECOND INT64_C(1000)
#define SECOND INT64_C(1000000)

#define OS_PATH_SIZE 4096

const char *os_error(int error);
int64_t os_now(void); /* monotonic */
int64_t os_wall_clock(void);
void os_sleep(int64_t duration);
uint64_t os_random(void);
void os_host_name(char *name, size_t size);
long os_process_id(void);
void os_close(int handle); /* of a socket, a file or a bell; ignores a negative one */

/* A new thread has every signal blocked. */
typedef struct os_thread os_thread;
os_thread *os_thread_start(void (*run)(void *), void *argument);
void os_thread_join(os_thread *thread);
bool os_thread_start_detached(void (*run)(void *), void *argument);

typedef struct os_mutex os_mutex;
os_mutex *os_mutex_new(void);
void os_mutex_free(os_mutex *mutex);
void os_lock(os_mutex *mutex);
void os_unlock(os_mutex *mutex);

void *os_map(size_t size);
void os_unmap(void *memory, size_t size);
/* Spares whoever writes to the memory its page faults, and may run beside that writer. */
void os_prefault(void *memory, size_t size);

/* A bell ends another thread's os_wait. */
int os_bell_open(void);
void os_bell_ring(int bell);

typedef struct os_watch {
    int socket; /* negative for none */
    bool writing;
} os_watch;

/* Waits for the bell, either socket or the timeout, and reports whether the bell rang. */
bool os_wait(int bell, os_watch first, os_watch second, int64_t timeout);

typedef struct os_endpoint {
    uint32_t size;
    uint32_t address[7]; /* a sockaddr_in or sockaddr_in6 */
} os_endpoint;

/* Returns how many endpoints it found; with none, *reason says why. Blocks unless numeric. */
size_t os_resolve(const char *host, const char *port, bool numeric, os_endpoint *found,
                  size_t limit, const char **reason);

/* Sockets never block. A transfer returns its length, or 0 if it has to wait. */
int os_connect(const os_endpoint *endpoint);
int os_connected(int handle); /* 1 if so, 0 if not yet */
int os_send(int handle, const void *data, size_t size);
int os_receive(int handle, void *data, size_t size);

/* Reads up to size bytes from the start of a file, and returns how many. */
int os_read_file(const char *path, void *data, size_t size);

int os_file_create(const char *path); /* and locks it */
int os_file_open(const char *path);
int os_file_lock(int file); /* fails if another has the lock, or the file is removed */
int64_t os_file_size(int file);
int os_file_read(int file, int64_t offset, void *data, size_t size);
int os_file_write(int file, int64_t offset, const void *data, size_t size);
int os_file_truncate(int file, int64_t size);
int os_file_sync(int file);
int os_rename(const char *from, const char *to);
int os_remove(const char *path);

int os_folder_create(const char *path); /* with its parents; fine if it exists */
int os_folder_sync(const char *path);
int os_folder_list(const char *path, void (*visit)(void *, const char *name, int64_t size),
                   void *context);

typedef void (*os_function)(void);
void *os_library_open(const char *path, const char **reason);
os_function os_library_function(void *library, const char *name);
void os_library_close(void *library);
/* The file name, without its folder, of the library that holds a variable. */
const char *os_library_name(const void *variable);

#endif
