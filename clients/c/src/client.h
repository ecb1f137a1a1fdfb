/* The client as client.c and capture.c share it. */
#ifndef MVD_CLIENT_H
#define MVD_CLIENT_H

#include "worker.h"

struct mvd_client {
    settings config;
    ring ring;
    board board;
    worker worker;
    int64_t epoch;

    /* The rest is the game thread's. */
    mvd_message error;
    bool in_map;
    uint32_t undeclared; /* frames dropped since the last entry */
    uint64_t lost_frames;
    uint64_t changed[MVD_MAX_CONFIGSTRINGS / 64]; /* configstrings for the next frame */
    buffer commands;                              /* for the next frame, as its fields */
    size_t command_count;
    level level; /* with the entities and players of the last frame that was kept */
};

/* Keeps the reason for mvd_error, and returns result. */
mvd_result client_fail(mvd_client *client, mvd_result result, const char *format, ...)
    PRINTF_LIKE(3);
/* Returns MVD_FAILED if the log has failed, and otherwise MVD_OK. */
mvd_result client_health(mvd_client *client);

/* The client of a game, or NULL while its cvars are wrong. */
const mvd_client *game_client(const mvd_game *game);

#endif
