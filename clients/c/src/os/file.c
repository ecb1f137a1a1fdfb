#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64

#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_to_read(const char *path) {
    return os_checked(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

int os_read_file(const char *path, void *data, size_t size) {
    int file = open_to_read(path);
    int length = file < 0 ? file : os_checked(read(file, data, size));
    os_close(file);
    return length;
}

int64_t os_read_whole_file(const char *path, size_t limit, uint8_t **content) {
    int file = open_to_read(path);
    int64_t size = file < 0 ? file : os_file_size(file);
    *content = size >= 0 && (uint64_t)size <= limit ? malloc((size_t)size + 1) : NULL;
    int error = *content ? os_file_read(file, 0, *content, (size_t)size) : 0;
    os_close(file);
    if (error) {
        free(*content);
        *content = NULL;
    }
    return error ? error : size;
}

bool os_file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool os_file_is_executable(const char *path) {
    return access(path, X_OK) == 0;
}

void os_follow_links(const char *path, char target[OS_PATH_SIZE]) {
    char *real = realpath(path, NULL);
    snprintf(target, OS_PATH_SIZE, "%s", real ? real : path);
    free(real);
}

static int open_file(const char *path, int flags) {
    return os_checked(open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600));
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
    int error = os_checked(flock(file, LOCK_EX | LOCK_NB));
    if (!error && (fstat(file, &info) || info.st_nlink == 0)) {
        error = -ENOENT; /* its owner removed it just before releasing the lock */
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
    return os_checked(ftruncate(file, size));
}

int os_file_sync(int file) {
    return os_checked(fsync(file));
}

int os_rename(const char *from, const char *to) {
    return os_checked(rename(from, to));
}

int os_remove(const char *path) {
    return os_checked(unlink(path));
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
    return os_checked(access(path, W_OK));
}

bool os_folder_contains(const char *folder, const char *path) {
    char *outer = realpath(folder, NULL);
    char *inner = realpath(path, NULL);
    size_t length = outer && outer[1] ? strlen(outer) : 0; /* the root already ends in a slash */
    bool contains = outer && inner && !strncmp(inner, outer, length) && inner[length] == '/';
    free(outer);
    free(inner);
    return contains;
}

int os_folder_sync(const char *path) {
    int folder = os_checked(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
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
