/* Keeps the cvars from being lost or tampered with.
 *
 * Write protection is not enough for that: a mod may set any cvar, and game_restart deletes all
 * that a game has made. So the values are kept here. A deleted cvar comes back at the next map, and
 * a fixed one keeps its first value for the life of the process, whatever the engine says.
 *
 * Fixed are sv_mvdtokenfile, all connection cvars if sv_mvdfixed is set, and those that the file
 * TOKEN_FILE.fixed names. That file also gives their values, one NAME=VALUE on each line. It lies
 * outside the game's folders, so it holds even if a cfg is rewritten before the next start. If
 * the token's file is a link, TOKEN_FILE is the file that it leads to. */
#ifndef MVD_FIXED_H
#define MVD_FIXED_H

#include "game/state.h"

/* Call at each map load. It also reads the cvars. The first call decides what is fixed. */
void fixed_restore_cvars(mvd_game *game);

/* Reads the cvars into game->latest. If a fixed one has changed, this sets it back, and says so
 * the first time. */
void fixed_read_cvars(mvd_game *game);

#endif
