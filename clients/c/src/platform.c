/* The platform layer for Linux. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64

#include "platform.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static int checked(long result) {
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
    /* Early in a boot there is no entropy. A run's id has only to be new. */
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

/* ---- Threads and memory ---- */

struct os_thread {
    pthread_t id;
    void (*run)(void *);
    void *argument;
    bool detached;
};

static void *thread_main(void *argument) {
    os_thread *thread = argument;
    pthread_setname_np(pthread_self(), "mvd");
    thread->run(thread->argument);
    if (thread->detached) {
        free(thread);
    }
    return NULL;
}

static bool spawn(os_thread *thread, pthread_t *id) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(id, NULL, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        free(thread);
    }
    return !error;
}

static os_thread *thread_new(void (*run)(void *), void *argument, bool detached) {
    os_thread *thread = malloc(sizeof *thread);
    if (thread) {
        *thread = (os_thread){.run = run, .argument = argument, .detached = detached};
    }
    return thread;
}

os_thread *os_thread_start(void (*run)(void *), void *argument) {
    os_thread *thread = thread_new(run, argument, false);
    return thread && spawn(thread, &thread->id) ? thread : NULL;
}

void os_thread_join(os_thread *thread) {
    pthread_join(thread->id, NULL);
    free(thread);
}

bool os_thread_start_detached(void (*run)(void *), void *argument) {
    pthread_t id;
    os_thread *thread = thread_new(run, argument, true);
    return thread && spawn(thread, &id) && pthread_detach(id) == 0;
}

struct os_mutex {
    pthread_mutex_t inner;
};

os_mutex *os_mutex_new(void) {
    os_mutex *mutex = malloc(sizeof *mutex);
    if (mutex) {
        pthread_mutex_init(&mutex->inner, NULL);
    }
    return mutex;
}

void os_mutex_free(os_mutex *mutex) {
    if (mutex) {
        pthread_mutex_destroy(&mutex->inner);
        free(mutex);
    }
}

void os_lock(os_mutex *mutex) {
    pthread_mutex_lock(&mutex->inner);
}

void os_unlock(os_mutex *mutex) {
    pthread_mutex_unlock(&mutex->inner);
}

void *os_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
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

/* ---- Waiting and sockets ---- */

int os_bell_open(void) {
    return checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

void os_bell_ring(int bell) {
    eventfd_write(bell, 1);
}

bool os_wait(int bell, os_watch first, os_watch second, int64_t timeout) {
    struct pollfd watched[] = {
        {bell, POLLIN, 0},
        {first.socket, first.writing ? POLLIN | POLLOUT : POLLIN, 0},
        {second.socket, second.writing ? POLLIN | POLLOUT : POLLIN, 0},
    };
    eventfd_t rings;
    poll(watched, 3, timeout > 0 ? (int)((timeout + MILLISECOND - 1) / MILLISECOND) : 0);
    return watched[0].revents && eventfd_read(bell, &rings) == 0;
}

size_t os_resolve(const char *host, const char *port, bool numeric, os_endpoint *found,
                  size_t limit, const char **reason) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                             .ai_flags = AI_NUMERICSERV | (numeric ? AI_NUMERICHOST : 0)};
    struct addrinfo *list;
    int error = getaddrinfo(host, port, &hints, &list);
    *reason = gai_strerror(error ? error : EAI_NONAME);
    if (error) {
        return 0;
    }
    size_t count = 0;
    for (struct addrinfo *item = list; item && count < limit; item = item->ai_next) {
        if (item->ai_addrlen <= sizeof found->address) {
            found[count] = (os_endpoint){.size = item->ai_addrlen};
            memcpy(found[count++].address, item->ai_addr, item->ai_addrlen);
        }
    }
    freeaddrinfo(list);
    return count;
}

int os_connect(const os_endpoint *endpoint) {
    struct sockaddr_storage address = {0};
    memcpy(&address, endpoint->address, endpoint->size);
    int handle = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (handle < 0) {
        return -errno;
    }
    int on = 1;
    setsockopt(handle, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int result = checked(connect(handle, (struct sockaddr *)&address, endpoint->size));
    if (result < 0 && result != -EINPROGRESS) {
        close(handle);
        return result;
    }
    return handle;
}

int os_connected(int handle) {
    struct pollfd watched = {handle, POLLOUT, 0};
    if (poll(&watched, 1, 0) <= 0) {
        return 0;
    }
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(handle, SOL_SOCKET, SO_ERROR, &error, &size);
    return error ? -error : 1;
}

static int transferred(ssize_t length) {
    return length < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : checked(length);
}

int os_send(int handle, const void *data, size_t size) {
    return transferred(send(handle, data, size, MSG_NOSIGNAL));
}

int os_receive(int handle, void *data, size_t size) {
    ssize_t length = recv(handle, data, size, 0);
    return length == 0 ? -ECONNRESET : transferred(length);
}

/* ---- Files ---- */

int os_read_file(const char *path, void *data, size_t size) {
    int file = checked(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    int length = file < 0 ? file : checked(read(file, data, size));
    os_close(file);
    return length;
}

static int open_file(const char *path, int flags) {
    return checked(open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600));
}

int os_file_create(const char *path) {
    int file = open_file(path, O_CREAT | O_TRUNC);
    int error = file < 0 ? file : os_file_lock(file);
    if (error) {
        os_close(file);
    }
    return error ? error : file;
}

int os_file_open(const char *path) {
    return open_file(path, 0);
}

int os_file_lock(int file) {
    struct stat info;
    int error = checked(flock(file, LOCK_EX | LOCK_NB));
    if (!error && (fstat(file, &info) || info.st_nlink == 0)) {
        error = -ENOENT; /* its owner removed it just before letting go */
    }
    return error;
}

int64_t os_file_size(int file) {
    struct stat info;
    return fstat(file, &info) ? -errno : info.st_size;
}

int os_file_read(int file, int64_t offset, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t length = pread(file, (char *)data + done, size - done, offset + (int64_t)done);
        if (length <= 0) {
            return length ? -errno : -ENODATA;
        }
        done += (size_t)length;
    }
    return 0;
}

int os_file_write(int file, int64_t offset, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t length =
            pwrite(file, (const char *)data + done, size - done, offset + (int64_t)done);
        if (length <= 0) {
            return length ? -errno : -ENOSPC;
        }
        done += (size_t)length;
    }
    return 0;
}

int os_file_truncate(int file, int64_t size) {
    return checked(ftruncate(file, size));
}

int os_file_sync(int file) {
    return checked(fsync(file));
}

int os_rename(const char *from, const char *to) {
    return checked(rename(from, to));
}

int os_remove(const char *path) {
    return checked(unlink(path));
}

int os_folder_create(const char *path) {
    char parent[OS_PATH_SIZE];
    for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
        snprintf(parent, sizeof parent, "%.*s", (int)(end - path), path);
        mkdir(parent, 0700);
    }
    if (mkdir(path, 0700) && errno != EEXIST) {
        return -errno;
    }
    return checked(access(path, W_OK));
}

int os_folder_sync(const char *path) {
    int folder = checked(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    int error = folder < 0 ? folder : os_file_sync(folder);
    os_close(folder);
    return error;
}

int os_folder_list(const char *path, void (*visit)(void *, const char *name, int64_t size),
                   void *context) {
    DIR *folder = opendir(path);
    if (!folder) {
        return -errno;
    }
    for (struct dirent *item = readdir(folder); item; item = readdir(folder)) {
        struct stat info;
        if (!fstatat(dirfd(folder), item->d_name, &info, 0) && S_ISREG(info.st_mode)) {
            visit(context, item->d_name, info.st_size);
        }
    }
    closedir(folder);
    return 0;
}

/* ---- Libraries ---- */

void *os_library_open(const char *path, const char **reason) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *reason = library ? NULL : dlerror();
    return library;
}

os_function os_library_function(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    os_function function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

void os_library_close(void *library) {
    if (library) {
        dlclose(library);
    }
}

const char *os_library_name(const void *variable) {
    Dl_info info;
    return dladdr(variable, &info) && info.dli_fname ? basename(info.dli_fname) : "";
}
