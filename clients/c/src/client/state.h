/* The fields of an mvd_client, and its last error. */
#ifndef MVD_STATE_H
#define MVD_STATE_H

#include "client/worker.h"

struct mvd_client {
    settings config;
    ring ring;
    board board;
    worker worker;
    int64_t epoch;

    /* Only the game thread uses the rest. */
    mvd_message error;
    bool in_map;
    uint32_t undeclared; /* frames dropped since the last entry, which the next one declares */
    uint64_t lost_frames;
    uint64_t changed[MVD_MAX_CONFIGSTRINGS / 64]; /* configstrings for the next frame */
    buffer commands;                              /* for the next frame, already encoded */
    size_t command_count;
    level level; /* with the entities and players of the last frame that was kept */
};

/* Keeps the reason for mvd_error, and returns result. */
mvd_result client_fail(mvd_client *client, mvd_result result, const char *format, ...)
    PRINTF_LIKE(3);
/* Returns MVD_FAILED if the log has failed, and otherwise MVD_OK. */
mvd_result client_health(mvd_client *client);

#endif
