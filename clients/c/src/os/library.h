/* Shared libraries, which the tap loads. */
#ifndef MVD_LIBRARY_H
#define MVD_LIBRARY_H

typedef void (*os_function)(void);

void *os_library_open(const char *path, const char **reason);
os_function os_library_function(void *library, const char *name);
void os_library_close(void *library);
/* Returns the file name, without its folder, of the library that holds a variable. */
const char *os_library_name(const void *variable);

#endif
