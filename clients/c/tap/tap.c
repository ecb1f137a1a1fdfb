/* The tap stands where the engine expects its native game library. It loads the real one, passes
 * every call on in both directions, and tells an mvd_game what it sees.
 *
 * The engine unloads its game library at each map_restart and map change. The tap is linked with
 * -z nodelete, so its state and its connection outlive that. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mvd.h"
#include "os/file.h"
#include "os/library.h"
#include "os/text.h"

#define EXPORT __attribute__((visibility("default")))

/* Calls from the engine to the game. */
enum {
    GAME_INIT = 0,
    GAME_SHUTDOWN = 1,
    GAME_CLIENT_CONNECT = 2,
    GAME_CLIENT_BEGIN = 3,
    GAME_CLIENT_DISCONNECT = 5,
    GAME_RUN_FRAME = 8,
    GAME_CONSOLE_COMMAND = 9
};

/* Calls from the game to the engine. */
enum {
    G_PRINT = 0,
    G_ERROR = 1,
    G_CVAR_REGISTER = 3,
    G_CVAR_VARIABLE_STRING_BUFFER = 7,
    G_ARGV = 9,
    G_LOCATE_GAME_DATA = 15,
    G_SEND_SERVER_COMMAND = 17,
    G_SET_CONFIGSTRING = 18,
    G_GET_CONFIGSTRING = 19,
    G_BOT_ALLOCATE_CLIENT = 34,
    G_BOT_FREE_CLIENT = 35
};

enum {
    CVAR_INIT = 0x10,
    SETTLING_FRAMES = 4,
    SYSCALL_ARGUMENTS = 15
};
enum {
    USUAL_CONFIGSTRING_SIZE = 1024
};

typedef intptr_t (*syscall_function)(intptr_t number, ...);
typedef void (*entry_function)(syscall_function engine);
typedef intptr_t (*main_function)(int, int, int, int, int, int, int, int, int, int, int, int, int);

static struct {
    syscall_function engine;
    void *library;
    main_function game_main;
    mvd_game *game;
    mvd_world world;
    int settling; /* frames still to skip */
    long process;
    bool warned; /* of a wrong sv_mvdgame */
} tap;

/* ---- Calls of the tap's own ---- */

static void print(const char *line) {
    if (tap.engine) {
        tap.engine(G_PRINT, line);
    }
}

static void register_cvar(const char *name, const char *initial, bool fixed) {
    tap.engine(G_CVAR_REGISTER, NULL, name, initial, (intptr_t)(fixed ? CVAR_INIT : 0));
}

static void get_cvar(const char *name, char *value, int size) {
    tap.engine(G_CVAR_VARIABLE_STRING_BUFFER, name, value, (intptr_t)size);
}

/* The engine pads a string to the size that it is given, so this asks for a usual size first. */
static void get_configstring(int index, char *value, int size) {
    int usual = size < USUAL_CONFIGSTRING_SIZE ? size : USUAL_CONFIGSTRING_SIZE;
    tap.engine(G_GET_CONFIGSTRING, (intptr_t)index, value, (intptr_t)usual);
    if (strlen(value) + 1 == (size_t)usual) {
        tap.engine(G_GET_CONFIGSTRING, (intptr_t)index, value, (intptr_t)size);
    }
}

/* ---- From the game to the engine ---- */

static void set_active(int client, bool active) {
    if (client >= 0 && client < MVD_MAX_CLIENTS) {
        uint64_t bit = (uint64_t)1 << client;
        tap.world.active_clients = (tap.world.active_clients & ~bit) | (active ? bit : 0);
    }
}

/* An int argument leaves the upper half of its word undefined, hence the casts. */
static void watch_syscall(int number, const intptr_t *a) {
    switch (number) {
    case G_LOCATE_GAME_DATA:
        tap.world.entities = (const void *)a[0];
        tap.world.entity_count = (int)a[1];
        tap.world.entity_stride = (unsigned)a[2];
        tap.world.clients = (const void *)a[3];
        tap.world.client_stride = (unsigned)a[4];
        break;
    case G_SEND_SERVER_COMMAND:
        mvd_game_command(tap.game, (int)a[0], (const char *)a[1]);
        break;
    case G_SET_CONFIGSTRING:
        mvd_game_configstring(tap.game, (int)a[0], (const char *)a[1]);
        break;
    case G_BOT_FREE_CLIENT:
        set_active((int)a[0], false);
        break;
    default:
        break;
    }
}

/* The caller does not say how many arguments it passes. Like the engine, this reads the most that
 * any call has, and so reads past the end of the others. */
__attribute__((no_sanitize_address)) static intptr_t game_syscall(intptr_t number, ...) {
    intptr_t a[SYSCALL_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
        a[i] = va_arg(arguments, intptr_t);
    }
    va_end(arguments);

    watch_syscall((int)number, a);
    intptr_t result = tap.engine(number, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                 a[10], a[11], a[12], a[13], a[14]);
    if ((int)number == G_BOT_ALLOCATE_CLIENT) {
        set_active((int)result, true);
    }
    return result;
}

/* ---- Loading the real game ---- */

/* Marks a library as a tap, so that one never loads itself or a copy. */
EXPORT void mvd_tap(void);
void mvd_tap(void) {
}

static bool try_library(const char *path, mvd_message *reason) {
    const char *fault;
    void *library = os_library_open(path, &fault);
    if (!library) {
        message_set(reason, "%s", fault);
        return false;
    }
    os_function entry = os_library_function(library, "dllEntry");
    os_function game_main = os_library_function(library, "vmMain");
    if (!entry || !game_main || os_library_function(library, "mvd_tap")) {
        message_set(reason, "%s is not a real game library", path);
        os_library_close(library);
        return false;
    }
    tap.library = library;
    tap.game_main = (main_function)game_main;
    ((entry_function)entry)(game_syscall);
    return true;
}

/* Gives the library that the engine would have loaded, were the tap not in its home folder. */
static void find_installed_library(char *path, size_t size) {
    static const char *const folder_cvars[] = {"fs_game", "com_basegame", "fs_basegame"};
    char base[OS_PATH_SIZE / 2];
    char folder[256] = "";
    get_cvar("fs_basepath", base, sizeof base);
    for (size_t i = 0; i < 3 && !*folder; i++) {
        get_cvar(folder_cvars[i], folder, sizeof folder);
    }
    snprintf(path, size, "%s/%s/%s", base, *folder ? folder : "baseq3", os_library_name(&tap));
}

/* A game counts on fresh globals at each start, so its library is closed and opened again. */
static bool load_game(void) {
    os_library_close(tap.library);
    tap.library = NULL;
    tap.game_main = NULL;

    char chosen[OS_PATH_SIZE];
    char installed[OS_PATH_SIZE];
    mvd_message reason = {""};
    mvd_message fallback_reason;
    char line[2 * OS_PATH_SIZE];
    register_cvar("sv_mvdgame", "", true);
    get_cvar("sv_mvdgame", chosen, sizeof chosen);
    find_installed_library(installed, sizeof installed);
    if (*chosen && try_library(chosen, &reason)) {
        return true;
    }
    if (!try_library(installed, &fallback_reason)) {
        snprintf(line, sizeof line, "mvd: set sv_mvdgame to the real game library: %s",
                 *chosen ? reason.text : fallback_reason.text);
        tap.engine(G_ERROR, line);
        return false;
    }
    if (*chosen && !tap.warned) {
        snprintf(line, sizeof line, "mvd: sv_mvdgame is wrong (%s); running %s\n", reason.text,
                 installed);
        print(line);
        tap.warned = true;
    }
    return true;
}

/* ---- From the engine to the game ---- */

static void begin_level(bool restart) {
    static const mvd_engine engine = {print, register_cvar, get_cvar, get_configstring};
    if (!tap.game) {
        tap.game = mvd_game_new(&engine);
        tap.process = os_process_id();
    }
    /* Clients stay in the world through a restart, and enter a new map one by one. */
    tap.world = (mvd_world){.active_clients = restart ? tap.world.active_clients : 0};
    tap.settling = SETTLING_FRAMES;
    mvd_game_load(tap.game, restart);
}

static void capture_frame(int server_time) {
    /* The server info, the system info and the warm-up: the engine sets these behind the game. */
    static const int engines_own[] = {0, 1, 5};
    if (tap.settling) {
        tap.settling--;
        return;
    }
    for (size_t i = 0; i < sizeof engines_own / sizeof *engines_own; i++) {
        char value[MVD_MAX_CONFIGSTRING_LENGTH + 1];
        get_configstring(engines_own[i], value, sizeof value);
        mvd_game_configstring(tap.game, engines_own[i], value);
    }
    mvd_game_frame(tap.game, server_time, &tap.world);
}

static bool run_console_command(void) {
    char word[1024];
    tap.engine(G_ARGV, (intptr_t)0, word, (intptr_t)sizeof word);
    for (char *c = word; *c; c++) {
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    }
    if (!strcmp(word, "sv_mvdrecord")) {
        tap.engine(G_ARGV, (intptr_t)1, word, (intptr_t)sizeof word);
        mvd_game_record(tap.game, word);
    } else if (!strcmp(word, "sv_mvdstop")) {
        mvd_game_stop(tap.game);
    } else if (!strcmp(word, "sv_mvdstatus")) {
        mvd_game_status(tap.game);
    } else {
        return false;
    }
    return true;
}

EXPORT void dllEntry(syscall_function engine);
void dllEntry(syscall_function engine) {
    tap.engine = engine;
}

EXPORT intptr_t vmMain(int command, int a0, int a1, int a2, int a3, int a4, int a5, int a6, int a7,
                       int a8, int a9, int a10, int a11);
intptr_t vmMain(int command, int a0, int a1, int a2, int a3, int a4, int a5, int a6, int a7, int a8,
                int a9, int a10, int a11) {
    if (command == GAME_INIT && load_game()) {
        begin_level(a2 != 0);
    } else if (command == GAME_CONSOLE_COMMAND && run_console_command()) {
        return 1;
    } else if (command == GAME_CLIENT_BEGIN) {
        set_active(a0, true);
    } else if (command == GAME_CLIENT_DISCONNECT || (command == GAME_CLIENT_CONNECT && a1)) {
        set_active(a0, false); /* a first connection may take over the slot of its own ghost */
    }
    intptr_t result = 0;
    if (tap.game_main) {
        result = tap.game_main(command, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11);
    }
    if (command == GAME_RUN_FRAME) {
        capture_frame(a0);
    } else if (command == GAME_SHUTDOWN && !a0) {
        mvd_game_unload(tap.game);
    }
    return result;
}

/* Tells the service that the run is over, on an engine that leaves through exit. Everything is
 * safe by then without it. A forked child has no background thread, and stays out of this. */
__attribute__((destructor)) static void end_run(void) {
    if (tap.process == os_process_id()) {
        tap.engine = NULL; /* its console may be gone, so print does nothing from here on */
        mvd_game_free(tap.game);
        tap.game = NULL;
    }
}
