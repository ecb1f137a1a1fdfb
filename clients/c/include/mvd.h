/* libmvd sends a Quake 3 server's frames to an mvd service.
 *
 * There are two levels. An mvd_client takes raw states and delivers them. An mvd_game drives a
 * client from an engine's own structures, cvars and console commands.
 *
 * Unless a function says otherwise:
 *   - one thread at a time calls it, the game thread;
 *   - it does not block, and touches neither network nor disk;
 *   - it copies what it needs, so the arguments stay the caller's.
 *
 * The library never prints, exits or raises a signal. */
#ifndef MVD_H
#define MVD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MVD_MAX_ENTITIES 1023 /* slots 0 to 1022 */
#define MVD_MAX_CLIENTS 64
#define MVD_MAX_CONFIGSTRINGS 1024
#define MVD_MAX_CONFIGSTRING_LENGTH 8191
#define MVD_MAX_COMMAND_LENGTH 32767
#define MVD_ENTITY_SIZE 208 /* sizeof(entityState_t) */
#define MVD_PLAYER_SIZE 468 /* sizeof(playerState_t) */
#define MVD_EVERYONE 255    /* the target of a broadcast command */
#define MVD_FOREVER (-1)    /* a timeout that never ends */

typedef enum mvd_result {
    MVD_OK = 0,
    MVD_INVALID,   /* an argument is wrong, or the call is out of order; nothing has changed */
    MVD_NO_MEMORY, /* memory or another resource of the system ran out */
    MVD_FULL,      /* the buffer has no room */
    MVD_TIMEOUT,   /* entries are neither delivered nor in the spill folder */
    MVD_SPILLED,   /* entries are not delivered, but safe in the spill folder */
    MVD_FAILED     /* the log cannot go on; it is spilled, and mvd_close is all that is left */
} mvd_result;

/* One line for people, without control characters. */
typedef struct mvd_message {
    char text[640];
} mvd_message;

/* The library's version. Any thread. */
const char *mvd_version(void);

/* ---- The client ---------------------------------------------------------------------------- */

typedef struct mvd_client mvd_client;

/* A string may be NULL or empty for "none". */
typedef struct mvd_options {
    const char *address;    /* HOST[:PORT], or several with commas between */
    const char *server_id;  /* required: UTF-8; if the service refuses it, the log fails */
    const char *token;      /* the bearer token, or */
    const char *token_file; /* a file that holds it, read for each connection */
    bool tls;               /* verify the service by host name */
    const char *ca_file;    /* PEM authorities in place of the system's; implies tls */
    size_t buffer_size;     /* bytes of the send buffer, 1 MiB to 1 GiB */
    const char *spill_dir;  /* where entries wait when the buffer fills or the process ends */
    uint64_t spill_limit;   /* bytes of spill files in that folder */
} mvd_options;

/* Returns 127.0.0.1:7960, a buffer of 16 MiB and a spill limit of 256 MiB. Any thread. */
mvd_options mvd_default_options(void);

/* Starts a new run's log and its background thread. The service need not be up. On failure
 * *client is NULL, and reason, unless NULL, says why. Any thread. */
mvd_result mvd_open(const mvd_options *options, mvd_client **client, mvd_message *reason);

/* Ends the map and the run, and frees the client, which may be NULL. BLOCKS for up to timeout_ms
 * while the service takes the rest, and then for as long as the disk needs to spill what is left.
 * Unless the result is MVD_OK, reason, unless NULL, says why. */
mvd_result mvd_close(mvd_client *client, int timeout_ms, mvd_message *reason);

/* Says why the client's latest failed call failed. The text lasts until its next call. */
const char *mvd_error(const mvd_client *client);

/* Sets a configstring, for the next frame or the next map. Length 0 clears it. */
mvd_result mvd_configstring(mvd_client *client, int index, const char *value, size_t length);

/* Adds a server command to the next frame. The target is a client slot or MVD_EVERYONE. What
 * exceeds a frame's limits (32767 commands, 2 MiB) goes into the frames after it. */
mvd_result mvd_command(mvd_client *client, int target, const char *text, size_t length);

/* Begins a map with the configstrings as they stand. No map may be running. */
mvd_result mvd_begin_map(mvd_client *client, const char *map, int sv_fps, int max_clients);

/* Goes on with the running map at other settings. That begins the match's next recording. */
mvd_result mvd_change_map_settings(mvd_client *client, int sv_fps, int max_clients);

/* Ends the map, if one is running, and clears the configstrings and the waiting commands. */
mvd_result mvd_end_map(mvd_client *client);

typedef struct mvd_entity {
    int slot;
    uint32_t sv_flags;
    int32_t single_client;
    const void *state; /* MVD_ENTITY_SIZE bytes */
} mvd_entity;

typedef struct mvd_player {
    int slot;
    const void *state; /* MVD_PLAYER_SIZE bytes */
} mvd_player;

/* Every active entity and player, each list by ascending slot. */
typedef struct mvd_frame {
    int32_t server_time;
    const mvd_entity *entities;
    size_t entity_count;
    const mvd_player *players;
    size_t player_count;
} mvd_frame;

/* Adds the state after one game frame. MVD_FULL means that the frame and its commands were
 * dropped, which the recording will declare as a gap. */
mvd_result mvd_write_frame(mvd_client *client, const mvd_frame *frame);

typedef enum mvd_start_kind {
    MVD_START_CONSOLE = 1,   /* a taken id gets a suffix; ends with the map */
    MVD_START_AUTOMATIC = 2, /* displaces no other match; ends with the map */
    MVD_START_EXACT = 3      /* this very id, or the log fails; lasts until mvd_stop */
} mvd_start_kind;

typedef struct mvd_label {
    const char *key;
    const char *value;
} mvd_label;

/* Begins a match with the next frame. Without an id the service makes one. The service also judges
 * the id and the labels: a bad exact start fails the log, and another bad start is a notice. */
mvd_result mvd_start(mvd_client *client, mvd_start_kind kind, const char *match_id,
                     const mvd_label *labels, size_t label_count);

/* Takes back an automatic start. A match that is running goes on, and no further one begins. */
mvd_result mvd_withdraw_automatic(mvd_client *client);

/* Ends the match that mvd_start began. */
mvd_result mvd_stop(mvd_client *client);

/* BLOCKS for up to timeout_ms until the buffer has room to spare. It is for programs that play a
 * file, and would rather wait than drop a frame. */
mvd_result mvd_wait_for_room(mvd_client *client, int timeout_ms);

/* Makes everything so far safe against the end of the process. BLOCKS until the service has it or
 * timeout_ms is over, and then for up to 2 s while the rest spills. The first wait ends early once
 * the addresses have failed in two rounds, and is left out while the service has no room. */
mvd_result mvd_flush(mvd_client *client, int timeout_ms);

typedef struct mvd_status {
    bool connected;
    bool failed;          /* see MVD_FAILED */
    mvd_message address;  /* in use, or last used */
    mvd_message match_id; /* being recorded; empty if none is, or without a connection */
    mvd_message error;    /* why there is no connection, or empty */
    size_t backlog;       /* entries that are not yet durable */
    size_t buffer_used;   /* bytes */
    uint64_t spill_used;  /* bytes of this run's spill file */
    size_t earlier_runs;  /* spill files still to deliver */
    uint64_t lost_frames; /* dropped in this run */
} mvd_status;

void mvd_get_status(mvd_client *client, mvd_status *status);

/* Takes the next line for the console, if there is one. Only the latest 16 are kept. */
bool mvd_next_notice(mvd_client *client, mvd_message *notice);

/* ---- The game ------------------------------------------------------------------------------ */

typedef struct mvd_game mvd_game;

/* What an mvd_game asks of the engine, always on the game thread. */
typedef struct mvd_engine {
    /* Shows a line, which ends with a newline and is no format string. */
    void (*print)(const char *line);
    /* Creates a cvar, unless it exists. A fixed one is also set to initial if it exists, and is
     * write-protected (CVAR_INIT). */
    void (*register_cvar)(const char *name, const char *initial, bool fixed);
    /* These two fill in a terminated string, cut to size. */
    void (*get_cvar)(const char *name, char *value, int size);
    void (*get_configstring)(int index, char *value, int size);
} mvd_engine;

/* The game's memory, as G_LOCATE_GAME_DATA gave it. */
typedef struct mvd_world {
    const void *entities; /* each begins with a sharedEntity_t */
    size_t entity_stride;
    int entity_count;
    const void *clients; /* each begins with a playerState_t */
    size_t client_stride;
    uint64_t active_clients; /* bit s is set if slot s is CS_ACTIVE */
} mvd_world;

/* Registers the sv_mvd cvars. Returns NULL if memory ran out. The other mvd_game functions take
 * NULL and then do nothing. They report every problem on the console. */
mvd_game *mvd_game_new(const mvd_engine *engine);

/* Ends the run. BLOCKS as mvd_game_unload does, unless that has just been called, and then as
 * mvd_close does, with a timeout of 100 ms at most. The next mvd_game_load begins a new run, and
 * the cvars that were fixed stay so. */
void mvd_game_shutdown(mvd_game *game);

/* Does mvd_game_shutdown, and frees the game. */
void mvd_game_free(mvd_game *game);

/* Call before GAME_INIT. Unless it is a restart, this ends the map before it, and puts changed
 * connection cvars into effect. Only to replace the client for those, or one that has failed, it
 * BLOCKS as mvd_game_shutdown does. The first call reads TOKEN_FILE.fixed from the disk. */
void mvd_game_load(mvd_game *game, bool restart);

/* Call when the map is over and the process may be about to end. BLOCKS as mvd_flush does, with
 * a timeout of 1 s. */
void mvd_game_unload(mvd_game *game);

/* Call after each GAME_RUN_FRAME, except the four with which a load or a restart settles. */
void mvd_game_frame(mvd_game *game, int32_t server_time, const mvd_world *world);

/* Call when a configstring is set. */
void mvd_game_configstring(mvd_game *game, int index, const char *value);

/* Call for each server command. The client is a slot, or -1 for everyone. */
void mvd_game_command(mvd_game *game, int client, const char *text);

/* The console commands sv_mvdrecord, sv_mvdstop and sv_mvdstatus. The name may be empty. */
void mvd_game_record(mvd_game *game, const char *name);
void mvd_game_stop(mvd_game *game);
void mvd_game_status(mvd_game *game);

#ifdef __cplusplus
}
#endif

#endif
