/* Opens, replaces and closes a game's client, and keeps its log up to date with the map. */
#ifndef MVD_RUN_H
#define MVD_RUN_H

#include "game/state.h"

/* Opens a client with the latest cvars, or prints why recording is off. */
void run_open(mvd_game *game);
void run_close(mvd_game *game);

/* Reports whether the latest cvars differ from those that the client was opened with. */
bool run_has_new_cvars(const mvd_game *game);
/* Reads the connection cvars again. A change takes effect at once only if recording is off, because
 * replacing a working client in the middle of a map would cut its match. */
void run_check_cvars(mvd_game *game);

/* Replaces a log that has failed for good with a new run, since the next map may never come. It
 * does so once until the next load, restart or change of cvars, as the new run may be refused too.
 * The background thread has ended by then, so closing does not wait. */
void run_renew_if_failed(mvd_game *game);

/* Brings the log up to date with the map and its cvars, and reports whether frames can follow. */
bool run_prepare_map(mvd_game *game);
void run_end_map(mvd_game *game);

#endif
