/* Files and folders. Any of these calls can wait for the disk. */
#ifndef MVD_FILE_H
#define MVD_FILE_H

#include "os/system.h"

#define OS_PATH_SIZE 4096

/* Reads up to size bytes from the start of a file, and returns how many. */
int os_read_file(const char *path, void *data, size_t size);
/* Returns a file's size. *content, which the caller frees, is NULL if the file cannot be read, has
 * more than limit bytes, or memory ran out. */
int64_t os_read_whole_file(const char *path, size_t limit, uint8_t **content);
bool os_file_exists(const char *path);
bool os_file_is_executable(const char *path);
/* Gives a file's path with every link followed, or the path as it is if there is no such file. */
void os_follow_links(const char *path, char target[OS_PATH_SIZE]);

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
/* Reports whether a file exists and lies below a folder, once all links are followed. */
bool os_folder_contains(const char *folder, const char *path);
int os_folder_sync(const char *path);
int os_folder_list(const char *path, void (*visit)(void *, const char *name, int64_t size),
                   void *context);

#endif
