#include "game/folders.h"

#include "os/file.h"

/* No engine has all of these. */
static const char *const root_cvars[] = {"fs_homepath",      "fs_homeconfigpath", "fs_homedatapath",
                                         "fs_homestatepath", "fs_libpath",        "fs_basepath",
                                         "fs_steampath",     "fs_gogpath"};

bool folders_next_root(const mvd_engine *engine, size_t *next, char root[ROOT_SIZE]) {
    *root = 0;
    while (!*root && *next < sizeof root_cvars / sizeof *root_cvars) {
        engine->get_cvar(root_cvars[(*next)++], root, ROOT_SIZE);
    }
    return *root;
}

bool folders_contain(const mvd_engine *engine, const char *path) {
    char root[ROOT_SIZE];
    for (size_t next = 0; folders_next_root(engine, &next, root);) {
        if (os_folder_contains(root, path)) {
            return true;
        }
    }
    return false;
}
