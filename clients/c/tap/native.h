/* Hosts a game that is a native library. */
#ifndef MVD_NATIVE_H
#define MVD_NATIVE_H

#include "engine.h"

/* Every tap exports a function of this name, so that none loads another as its game. */
#define TAP_MARKER "mvd_tap"

typedef void (*entry_function)(syscall_function engine);
typedef intptr_t (*main_function)(int, int, int, int, int, int, int, int, int, int, int, int, int);

typedef enum native_result {
    NATIVE_LOADED,
    NATIVE_IS_TAP,
    NATIVE_FAILED
} native_result;

/* No other library may be loaded. Unless this one loads, reason says why. */
native_result native_load(const char *path, mvd_message *reason);
void native_unload(void);
intptr_t native_call(int command, const int arguments[GAME_ARGUMENTS]);

#endif
