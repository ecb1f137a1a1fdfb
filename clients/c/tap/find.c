#include "find.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game/folders.h"
#include "native.h"
#include "os/library.h"
#include "qvm/host.h"
#include "qvm/program.h"
#include "watch.h"

#define STANDARD_QVM "vm/qagame.qvm"
/* Debian's packages have a QVM that begins so, and means "run the native library". */
#define NATIVE_STUB "NTVE"
#define FOLDER_LIMIT 8
#define NAME_SIZE 256

/* What engines call a game library, without ".so". The tap's own name is tried before these. */
#if defined(__x86_64__)
static const char *const library_names[] = {"qagame", "qagamex86_64", "qagamex64"};
#elif defined(__i386__)
static const char *const library_names[] = {"qagame", "qagamex86", "qagamei386"};
#else
static const char *const library_names[] = {"qagame"};
#endif

typedef enum outcome {
    ABSENT, /* go on searching */
    LOADED,
    BROKEN /* running another game in its place would hide the fault */
} outcome;

/* sv_mvdgame as it was at the first map. It can load any library, so no one may change it later. */
static char chosen[OS_PATH_SIZE];
static bool chosen_is_read;
static bool chosen_is_reported; /* as wrong */

/* ---- QVMs ---- */

/* Takes a file that one of the two readers has returned. */
static outcome start_qvm(found_game *game, uint8_t *file, int64_t size, mvd_message *reason) {
    mvd_message fault = {"it is larger than 64 MiB, or memory ran out"};
    if (size < 0) {
        return ABSENT;
    }
    if (file && size >= 4 && !memcmp(file, NATIVE_STUB, 4)) {
        free(file);
        return ABSENT;
    }
    if (!file || !qvm_host_start(file, (size_t)size, watch_syscall, &fault)) {
        message_set(reason, "cannot load %s: %s", game->path, fault.text);
        return BROKEN;
    }
    game->kind = QVM_GAME;
    game->size = (size_t)size;
    return LOADED;
}

static outcome try_engines_qvm(found_game *game, const char *name, mvd_message *reason) {
    uint8_t *file;
    int64_t size = engine_read_file(name, QVM_FILE_LIMIT, &file);
    snprintf(game->path, sizeof game->path, "%s", name);
    return start_qvm(game, file, size, reason);
}

/* ---- Native libraries ---- */

/* The mod's folder comes first, and then those that it falls back on, as the engine has them. */
typedef struct folder_list {
    char names[FOLDER_LIMIT][NAME_SIZE];
    size_t count;
} folder_list;

static void add_folder(folder_list *list, const char *name) {
    if (*name && list->count < FOLDER_LIMIT) {
        snprintf(list->names[list->count++], NAME_SIZE, "%s", name);
    }
}

static void list_folders(folder_list *list) {
    char name[NAME_SIZE];
    engine_services.get_cvar("fs_game", name, sizeof name);
    add_folder(list, name);
    /* Quake3e takes several, with slashes between, and searches the last one first. */
    engine_services.get_cvar("fs_basegame", name, sizeof name);
    bool has_base = *name;
    for (char *slash; (slash = strrchr(name, '/')); *slash = 0) {
        add_folder(list, slash + 1);
    }
    add_folder(list, name);
    engine_services.get_cvar("com_basegame", name, sizeof name);
    add_folder(list, *name || has_base ? name : "baseq3");
}

/* Where the tap has taken a library's name, mvd install has renamed that one to NAME.real.so. */
static bool try_library(found_game *game, const char *folder, const char *name) {
    static const char *const endings[] = {".real.so", ".so"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        mvd_message reason;
        snprintf(game->path, sizeof game->path, "%s/%s%s", folder, name, endings[i]);
        if (!os_file_exists(game->path)) {
            continue;
        }
        native_result result = native_load(game->path, &reason);
        if (result == NATIVE_LOADED) {
            game->kind = NATIVE_GAME;
            return true;
        }
        if (result == NATIVE_FAILED) {
            engine_print("passing over a game library: %s", reason.text);
        }
    }
    return false;
}

static bool try_libraries_in(found_game *game, const char *folder_name) {
    char own_name[NAME_SIZE];
    snprintf(own_name, sizeof own_name, "%s", os_library_name(chosen));
    own_name[strcspn(own_name, ".")] = 0;
    char root[ROOT_SIZE];
    for (size_t next = 0; folders_next_root(&engine_services, &next, root);) {
        char folder[ROOT_SIZE + NAME_SIZE];
        snprintf(folder, sizeof folder, "%s/%s", root, folder_name);
        bool loaded = try_library(game, folder, own_name);
        for (size_t i = 0; !loaded && i < sizeof library_names / sizeof *library_names; i++) {
            loaded = strcmp(library_names[i], own_name) != 0 &&
                     try_library(game, folder, library_names[i]);
        }
        if (loaded) {
            return true;
        }
    }
    return false;
}

/* ---- The search ---- */

/* The folder of the mod or of its base game may be a link that leads out of the engine's. */
static bool is_in_the_games_folders(const char *path) {
    folder_list folders = {.count = 0};
    list_folders(&folders);
    bool found = folders_contain(&engine_services, path);
    char root[ROOT_SIZE];
    for (size_t next = 0; folders_next_root(&engine_services, &next, root);) {
        for (size_t i = 0; i < folders.count; i++) {
            char folder[ROOT_SIZE + NAME_SIZE];
            snprintf(folder, sizeof folder, "%s/%s", root, folders.names[i]);
            found |= os_folder_contains(folder, path);
        }
    }
    return found;
}

/* A QVM can write a library into the game's folders, and a cfg that names it. But it cannot give a
 * file the ending .so, or make it executable. */
static bool may_load(const char *path, mvd_message *reason) {
    if (text_ends_with(path, ".so")) {
        return true;
    }
    /* The loader replaces words such as $ORIGIN, and so opens another file than the one checked. */
    if (strchr(path, '$')) {
        message_set(reason, "%s has a $ in it, so it must end in .so", path);
        return false;
    }
    if (!os_file_is_executable(path) && is_in_the_games_folders(path)) {
        message_set(reason, "%s is in the game's folders, so it must end in .so or be executable",
                    path);
        return false;
    }
    return true;
}

static outcome try_chosen(found_game *game, mvd_message *reason) {
    snprintf(game->path, sizeof game->path, "%s", chosen);
    if (text_ends_with(chosen, ".qvm")) {
        uint8_t *file;
        int64_t size = os_read_whole_file(chosen, QVM_FILE_LIMIT, &file);
        message_set(reason, "%s: %s", chosen, size < 0 ? os_error((int)size) : "it is only a stub");
        return size < 0 && *chosen != '/' ? try_engines_qvm(game, chosen, reason)
                                          : start_qvm(game, file, size, reason);
    }
    if (!may_load(chosen, reason)) {
        return ABSENT;
    }
    game->kind = native_load(chosen, reason) == NATIVE_LOADED ? NATIVE_GAME : NO_GAME;
    return game->kind == NO_GAME ? ABSENT : LOADED;
}

static outcome search(found_game *game, mvd_message *reason) {
    folder_list folders = {.count = 0};
    list_folders(&folders);
    if (try_libraries_in(game, folders.names[0])) {
        return LOADED;
    }
    outcome found = try_engines_qvm(game, STANDARD_QVM, reason);
    for (size_t i = 1; found == ABSENT && i < folders.count; i++) {
        found = try_libraries_in(game, folders.names[i]) ? LOADED : ABSENT;
    }
    if (found == ABSENT) {
        message_set(reason,
                    "there is no game to run: neither %s nor its base game has a game library or "
                    "a " STANDARD_QVM ". Start the server with sv_mvdgame set to the real game",
                    folders.names[0]);
    }
    return found;
}

void find_game(found_game *game, mvd_message *reason) {
    if (!chosen_is_read) {
        engine_services.get_cvar("sv_mvdgame", chosen, sizeof chosen);
        chosen_is_read = true;
    }
    engine_services.register_cvar("sv_mvdgame", chosen, true);
    game->kind = NO_GAME;
    if (*chosen && try_chosen(game, reason) != ABSENT) {
        return;
    }
    mvd_message why_not_chosen = *reason;
    outcome found = search(game, reason);
    if (*chosen && found == ABSENT) {
        message_set(reason, "set sv_mvdgame to the real game: %s", why_not_chosen.text);
    } else if (*chosen && !chosen_is_reported) {
        engine_print("sv_mvdgame is wrong (%s); running %s", why_not_chosen.text, game->path);
        chosen_is_reported = true;
    }
}
