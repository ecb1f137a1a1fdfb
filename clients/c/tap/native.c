#include "native.h"

#include "os/library.h"
#include "watch.h"

static void *library;
static main_function game_main;

/* The caller does not say how many arguments it passes. Like the engine, this reads the most that
 * any call has, and so reads past the end of the others. */
__attribute__((no_sanitize_address)) static intptr_t game_syscall(intptr_t number, ...) {
    intptr_t arguments[SYSCALL_ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
        arguments[i] = va_arg(list, intptr_t);
    }
    va_end(list);
    return watch_syscall(number, arguments);
}

native_result native_load(const char *path, mvd_message *reason) {
    const char *fault;
    library = os_library_open(path, &fault);
    if (!library) {
        message_set(reason, "%s", fault);
        return NATIVE_FAILED;
    }
    entry_function entry = (entry_function)os_library_function(library, "dllEntry");
    game_main = (main_function)os_library_function(library, "vmMain");
    bool is_tap = os_library_function(library, TAP_MARKER) != NULL;
    if (!entry || !game_main || is_tap) {
        message_set(reason, "%s is not a real game library", path);
        native_unload();
        return is_tap ? NATIVE_IS_TAP : NATIVE_FAILED;
    }
    entry(game_syscall);
    return NATIVE_LOADED;
}

void native_unload(void) {
    os_library_close(library);
    library = NULL;
    game_main = NULL;
}

intptr_t native_call(int command, const int arguments[GAME_ARGUMENTS]) {
    const int *a = arguments;
    return game_main(command, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                     a[11]);
}
