/* Watches the calls between the engine and the game, and tells an mvd_game what happens. It is the
 * same for a native game and for a QVM. */
#ifndef MVD_WATCH_H
#define MVD_WATCH_H

#include "engine.h"

/* Call these before and after the game handles a call from the engine. */
void watch_before_call(int command, const int arguments[GAME_ARGUMENTS]);
void watch_after_call(int command, const int arguments[GAME_ARGUMENTS]);

/* Passes a system call of the game on to the engine. */
intptr_t watch_syscall(intptr_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]);

/* Returns NULL before the first map. */
mvd_game *watch_game(void);
/* Ends the run, when the process exits. */
void watch_end(void);

#endif
