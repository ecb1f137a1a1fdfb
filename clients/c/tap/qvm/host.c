#include "qvm/host.h"

#include <stdlib.h>
#include <string.h>

#include "qvm/sandbox.h"

static struct {
    uint8_t *file;
    size_t size;
    qvm_program program; /* of that file */
    qvm_machine machine;
} host;

/* If the new file is bad, the last program stays, since one of its calls may still be under way. */
static bool take_file(uint8_t *file, size_t size, mvd_message *reason) {
    qvm_program program;
    bool same = host.file && size == host.size && !memcmp(file, host.file, size);
    if (same || !qvm_program_load(&program, (span){file, size}, reason)) {
        free(file);
        return same;
    }
    qvm_program_free(&host.program);
    free(host.file);
    host.file = file;
    host.size = size;
    host.program = program;
    return true;
}

bool qvm_host_start(uint8_t *file, size_t size, syscall_forwarder forward, mvd_message *reason) {
    if (!take_file(file, size, reason)) {
        return false;
    }
    if (!qvm_start(&host.machine, &host.program)) {
        message_set(reason, "there is no room for its %u MiB of memory",
                    host.program.memory_size >> 20);
        return false;
    }
    sandbox_reset(&host.machine, forward);
    return true;
}

/* Engines pass whatever lies on their stack for the other arguments, which a QVM must not see. */
static size_t count_arguments(int command) {
    if (command == GAME_INIT || command == GAME_CLIENT_CONNECT) {
        return 3;
    }
    return command == GAME_CONSOLE_COMMAND || command > GAME_BOT_FRAME ? 0 : 1;
}

const char *qvm_host_call(int command, const int arguments[GAME_ARGUMENTS], intptr_t *result) {
    int32_t words[QVM_MAIN_ARGUMENTS] = {command};
    uint32_t word;
    memcpy(words + 1, arguments, count_arguments(command) * sizeof *words);
    *result = 0;
    if (!qvm_call(&host.machine, words, &word)) {
        return host.machine.fault.text;
    }
    /* A game refuses a client with the address of its reason. */
    *result = command == GAME_CLIENT_CONNECT && word
                  ? (intptr_t)qvm_memory_at(&host.machine.memory, word)
                  : (int32_t)word;
    return NULL;
}
