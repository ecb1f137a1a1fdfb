/* The fields of an mvd_game, and its lines on the console. */
#ifndef MVD_GAME_STATE_H
#define MVD_GAME_STATE_H

#include "game/cvars.h"
#include "os/text.h"

struct mvd_game {
    mvd_engine engine;
    mvd_client *client;      /* NULL while the cvars are wrong */
    cvars in_use;            /* the values with which the client was opened, or failed to open */
    cvars latest;            /* the values as last read */
    mvd_message last_error;  /* the last one printed, so that it is not repeated */
    bool loaded;             /* a map is running */
    bool map_begun;          /* the client has been told of the map */
    bool automatic;          /* the log has an automatic start for this map, not withdrawn */
    bool dropping;           /* frames were dropped, and the buffer has not recovered yet */
    bool renewed;            /* a failed log has been replaced since the last load or restart */
    bool wants_automatic;    /* sv_mvdauto as last read */
    bool fixes_all;          /* sv_mvdfixed as it was at the first map */
    unsigned fixed;          /* a bit for each cvar that cannot change; 0 before the first map */
    unsigned fixed_reported; /* those of which the console has been told */
    mvd_message fixed_fault; /* why the file of fixed settings cannot be used, or empty */
    int fps;
    int max_clients;
    int frames_to_check; /* until the connection cvars are read again */
    mvd_entity entities[MVD_MAX_ENTITIES];
    mvd_player players[MVD_MAX_CLIENTS];
};

void game_print(const mvd_game *game, const char *format, ...) PRINTF_LIKE(2);
/* Prints the lines that the client's background thread has left. */
void game_print_notices(mvd_game *game);
/* Reports whether a call on the client succeeded. It prints a failure, unless that was the last one
 * printed or the client has left a notice about it. */
bool game_check(mvd_game *game, mvd_result result);

#endif
