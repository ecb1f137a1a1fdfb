/* The least of an engine, for a tap that no installed engine can load, such as a 32-bit one.
 *
 *     stand-in TAP CVAR=VALUE...
 *
 * It loads the tap, runs one map for 30 frames with no players, and prints what the tap prints. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "native.h"

static char **settings;

static const char *cvar(const char *name) {
    size_t length = strlen(name);
    for (char **setting = settings; *setting; setting++) {
        if (!strncmp(*setting, name, length) && (*setting)[length] == '=') {
            return *setting + length + 1;
        }
    }
    return "";
}

static intptr_t engine(intptr_t number, ...) {
    va_list list;
    va_start(list, number);
    if (number == G_PRINT || number == G_ERROR) {
        fputs(va_arg(list, const char *), stdout);
    } else if (number == G_CVAR_VARIABLE_STRING_BUFFER || number == G_GET_CONFIGSTRING) {
        const char *name = va_arg(list, const char *);
        char *value = va_arg(list, char *);
        snprintf(value, (size_t)va_arg(list, intptr_t), "%s",
                 number == G_GET_CONFIGSTRING ? "" : cvar(name));
    }
    va_end(list);
    if (number == G_ERROR) {
        exit(1);
    }
    return 0;
}

int main(int argc, char **argv) {
    void *tap = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!tap) {
        fprintf(stderr, "%s\n", argc > 1 ? dlerror() : "usage: stand-in TAP CVAR=VALUE...");
        return 2;
    }
    settings = argv + 2;
    entry_function entry;
    main_function game;
    void *symbols[] = {dlsym(tap, "dllEntry"), dlsym(tap, "vmMain")};
    memcpy(&entry, &symbols[0], sizeof entry);
    memcpy(&game, &symbols[1], sizeof game);
    entry(engine);
    game(GAME_INIT, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    for (int frame = 0; frame < 30; frame++) {
        game(GAME_RUN_FRAME, 50 * frame, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    }
    game(GAME_SHUTDOWN, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    return 0;
}
