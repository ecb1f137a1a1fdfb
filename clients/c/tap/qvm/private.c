#include "qvm/private.h"

#include <string.h>

static const char *const names[] = {"fs_basepath", "fs_homepath", "fs_steampath"};

#define PRIVATE_COUNT (sizeof names / sizeof *names)

static int32_t handles[PRIVATE_COUNT];

/* What the engine fills in for a game that registers a cvar. */
typedef struct game_cvar {
    int32_t handle;
    uint8_t values[268];
} game_cvar;

void private_cvars_find(void) {
    for (size_t i = 0; i < PRIVATE_COUNT; i++) {
        game_cvar cvar = {.handle = -1};
        engine_call(G_CVAR_REGISTER, (intptr_t[SYSCALL_ARGUMENTS]){
                                         (intptr_t)&cvar, (intptr_t)names[i], (intptr_t) ""});
        handles[i] = cvar.handle;
    }
}

static bool is_private_name(intptr_t name) {
    bool found = false;
    for (size_t i = 0; i < PRIVATE_COUNT; i++) {
        found |= text_equals_any_case((const char *)name, names[i]);
    }
    return found;
}

static bool has_private_handle(intptr_t cvar) {
    bool found = false;
    for (size_t i = 0; i < PRIVATE_COUNT; i++) {
        found |= !memcmp((const void *)cvar, &handles[i], sizeof *handles);
    }
    return found;
}

bool private_cvar_withhold(uint32_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]) {
    if (number == G_CVAR_REGISTER) {
        return is_private_name(arguments[1]);
    }
    if (number == G_CVAR_UPDATE) {
        return has_private_handle(arguments[0]);
    }
    if (!is_private_name(arguments[0])) {
        return false;
    }
    *(char *)arguments[1] = 0;
    return true;
}
