/* Hosts a game that is a QVM: it loads the file, and passes the engine's calls to it. */
#ifndef MVD_HOST_H
#define MVD_HOST_H

#include "engine.h"

/* Starts a QVM with fresh memory, and sends its system calls to forward. This takes the file over,
 * which must come from malloc. It is decoded only if it differs from the last. */
bool qvm_host_start(uint8_t *file, size_t size, syscall_forwarder forward, mvd_message *reason);

/* Calls the QVM that has been started. Returns NULL, or why it has faulted. */
const char *qvm_host_call(int command, const int arguments[GAME_ARGUMENTS], intptr_t *result);

#endif
