#define _GNU_SOURCE

#include "os/library.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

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

void *os_library_find_earlier(const void *variable, const char *function) {
    Dl_info info;
    struct link_map *own;
    void *first = NULL;
    if (!dladdr1(variable, &info, (void **)&own, RTLD_DL_LINKMAP)) {
        return NULL;
    }
    for (const struct link_map *map = own->l_prev; map; map = map->l_prev) {
        void *library = *map->l_name ? dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library && dlsym(library, function)) {
            os_library_close(first);
            first = library;
        } else {
            os_library_close(library);
        }
    }
    return first;
}
