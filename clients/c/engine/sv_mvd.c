/* Recording for ioquake3, Quake3e and CNQ3, with any mod. This file is compiled as part of the
 * engine, as C or as C++. It only translates: mvd_game in libmvd decides what is recorded. */
#include "server.h"

#include "sv_mvd.h"

#include <mvd.h>
#include <stddef.h>

/* The time that the engine passes to GAME_RUN_FRAME. CNQ3, the engine in C++, keeps it in svs. */
#ifndef SV_MVD_TIME
#ifdef __cplusplus
#define SV_MVD_TIME svs.time
#else
#define SV_MVD_TIME sv.time
#endif
#endif

/* The build fails here in a fork whose states have another layout. */
typedef char mvd_layout_check[sizeof(entityState_t) == MVD_ENTITY_SIZE &&
                                      sizeof(playerState_t) == MVD_PLAYER_SIZE &&
                                      offsetof(sharedEntity_t, r.linked) == 416 &&
                                      offsetof(sharedEntity_t, r.svFlags) == 424 &&
                                      MAX_CONFIGSTRINGS == MVD_MAX_CONFIGSTRINGS
                                  ? 1
                                  : -1];

static mvd_game *game; /* from the first map on; it remembers the fixed cvars */

static void Print(const char *line) {
    Com_Printf("%s", line);
}

static void RegisterCvar(const char *name, const char *initial, bool fixed) {
    Cvar_Get(name, initial, fixed ? CVAR_INIT : 0);
    if (fixed) {
        Cvar_Set(name, initial);
    }
}

static void GetCvar(const char *name, char *value, int size) {
    Cvar_VariableStringBuffer(name, value, size);
}

static void GetConfigstring(int index, char *value, int size) {
    SV_GetConfigstring(index, value, size);
}

static mvd_game *RunningGame(void) {
    if (!game) {
        Print("mvd: no map is running\n");
    }
    return game;
}

void SV_MVD_StartRecord(const char *name) {
    mvd_game_record(RunningGame(), name);
}

void SV_MVD_StopRecord(void) {
    mvd_game_stop(RunningGame());
}

static void Record_f(void) {
    SV_MVD_StartRecord(Cmd_Argv(1));
}

static void Status_f(void) {
    mvd_game_status(RunningGame());
}

void SV_MVD_Init(void) {
    Cmd_AddCommand("sv_mvdrecord", Record_f);
    Cmd_AddCommand("sv_mvdstop", SV_MVD_StopRecord);
    Cmd_AddCommand("sv_mvdstatus", Status_f);
}

void SV_MVD_Shutdown(void) {
    mvd_game_shutdown(game);
}

void SV_MVD_LoadLevel(qboolean restart) {
    static const mvd_engine engine = {Print, RegisterCvar, GetCvar, GetConfigstring};
    if (!game) {
        game = mvd_game_new(&engine);
    }
    mvd_game_load(game, restart != qfalse);
}

void SV_MVD_WriteFrame(void) {
    mvd_world world;
    int slot;

    world.entities = sv.gentities;
    world.entity_stride = (size_t)sv.gentitySize;
    world.entity_count = sv.num_entities;
    world.clients = sv.gameClients;
    world.client_stride = (size_t)sv.gameClientSize;
    world.active_clients = 0;
    for (slot = 0; slot < sv_maxclients->integer && slot < MVD_MAX_CLIENTS; slot++) {
        world.active_clients |= (uint64_t)(svs.clients[slot].state == CS_ACTIVE) << slot;
    }
    mvd_game_frame(game, SV_MVD_TIME, &world);
}

void SV_MVD_CaptureConfigstring(int index, const char *value) {
    mvd_game_configstring(game, index, value);
}

void SV_MVD_CaptureCommand(const client_t *client, const char *text) {
    mvd_game_command(game, client ? (int)(client - svs.clients) : -1, text);
}
