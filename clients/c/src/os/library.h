/* Shared libraries, which the tap loads. */
#ifndef MVD_LIBRARY_H
#define MVD_LIBRARY_H

typedef void (*os_function)(void);

void *os_library_open(const char *path, const char **reason);
os_function os_library_function(void *library, const char *name);
void os_library_close(void *library);
/* Returns the file name, without its folder, of the library that holds a variable. */
const char *os_library_name(const void *variable);
/* Among the libraries that were loaded before the one that holds a variable, this returns the first
 * that has a function, or NULL. */
void *os_library_find_earlier(const void *variable, const char *function);

#endif
