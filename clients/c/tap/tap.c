/* The tap stands where the engine expects its native game library. It runs the real game, a library
 * or a QVM, passes every call on in both directions, and records what it sees.
 *
 * The engine unloads its game library at each map_restart and map change. The tap is linked with
 * -z nodelete, so its state and its connection outlive that. */
#include "find.h"
#include "native.h"
#include "os/library.h"
#include "qvm/host.h"
#include "watch.h"

#define EXPORT __attribute__((visibility("default")))

static found_game game;
/* The entry of another copy of the tap, to which this one passes every call, or NULL. */
static main_function first_taps_main;

/* A game counts on fresh globals at each start, so it is loaded anew every time. */
static bool load_game(void) {
    mvd_message reason = {""};
    native_unload();
    find_game(&game, &reason);
    if (game.kind == NO_GAME) {
        engine_end_map("%s", reason.text);
    }
    return game.kind != NO_GAME;
}

static intptr_t call_qvm(int command, const int arguments[GAME_ARGUMENTS]) {
    intptr_t result;
    const char *fault = qvm_host_call(command, arguments, &result);
    /* The engine may be shutting down because of an error, and a second one would make it exit. */
    if (fault && command == GAME_SHUTDOWN) {
        engine_print("%s has failed while shutting down: %s", game.path, fault);
    } else if (fault) {
        engine_end_map("%s has failed: %s", game.path, fault);
    }
    return result;
}

/* game_restart resets vm_game, so the engine would load the next map without the tap. */
static void outlast_game_restart(void) {
    char command[16];
    engine_command_word(0, command, sizeof command);
    if (text_equals_any_case(command, "game_restart")) {
        engine_run_next("set vm_game 0\n");
    }
}

static void print_status(void) {
    if (game.kind == QVM_GAME) {
        engine_print("game: the QVM %s (%zu bytes), run by the tap", game.path, game.size);
    } else {
        engine_print("game: the native library %s", game.path);
    }
    mvd_game_status(watch_game());
}

/* Returns false if the command is not one of the tap's. */
static bool run_console_command(void) {
    char word[1024];
    engine_command_word(0, word, sizeof word);
    if (text_equals_any_case(word, "sv_mvdrecord")) {
        engine_command_word(1, word, sizeof word);
        mvd_game_record(watch_game(), word);
    } else if (text_equals_any_case(word, "sv_mvdstop")) {
        mvd_game_stop(watch_game());
    } else if (text_equals_any_case(word, "sv_mvdstatus")) {
        print_status();
    } else {
        return false;
    }
    return true;
}

EXPORT void mvd_tap(void);
void mvd_tap(void) {
}

/* After game_restart into another mod, the engine loads that folder's copy of the tap. The first
 * copy has the connection and the fixed settings, so it goes on doing the work. */
EXPORT void dllEntry(syscall_function engine);
void dllEntry(syscall_function engine) {
    void *first_tap = os_library_find_earlier(&game, TAP_MARKER);
    if (first_tap) {
        first_taps_main = (main_function)os_library_function(first_tap, "vmMain");
        ((entry_function)os_library_function(first_tap, "dllEntry"))(engine);
    }
    engine_attach(engine);
}

EXPORT intptr_t vmMain(int command, int a0, int a1, int a2, int a3, int a4, int a5, int a6, int a7,
                       int a8, int a9, int a10, int a11);
intptr_t vmMain(int command, int a0, int a1, int a2, int a3, int a4, int a5, int a6, int a7, int a8,
                int a9, int a10, int a11) {
    if (first_taps_main) {
        return first_taps_main(command, a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11);
    }
    if (command == GAME_INIT && !load_game()) {
        return 0;
    }
    if (command == GAME_CONSOLE_COMMAND && run_console_command()) {
        return 1;
    }
    if (command == GAME_SHUTDOWN) {
        outlast_game_restart();
    }
    const int arguments[GAME_ARGUMENTS] = {a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11};
    intptr_t result = 0;
    watch_before_call(command, arguments);
    if (game.kind == NATIVE_GAME) {
        result = native_call(command, arguments);
    } else if (game.kind == QVM_GAME) {
        result = call_qvm(command, arguments);
    }
    watch_after_call(command, arguments);
    return result;
}

/* Tells the service that the run is over, on an engine that leaves through exit. Everything is
 * safe by then without it. */
__attribute__((destructor)) static void end_run(void) {
    engine_attach(NULL); /* its console may be gone */
    watch_end();
}
