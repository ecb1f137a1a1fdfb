#include "watch.h"

#include "os/system.h"

#define SETTLING_FRAMES 4

static struct {
    mvd_game *game;
    mvd_world world;
    int settling; /* frames still to skip */
    long process; /* the one that has the game's background thread */
} watch;

mvd_game *watch_game(void) {
    return watch.game;
}

static void set_active(int client, bool active) {
    if (client >= 0 && client < MVD_MAX_CLIENTS) {
        uint64_t bit = (uint64_t)1 << client;
        watch.world.active_clients = (watch.world.active_clients & ~bit) | (active ? bit : 0);
    }
}

/* A native game leaves the upper half of an int argument's word undefined, hence the casts. */
intptr_t watch_syscall(intptr_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]) {
    const intptr_t *a = arguments;
    switch ((int)number) {
    case G_LOCATE_GAME_DATA:
        watch.world.entities = (const void *)a[0];
        watch.world.entity_count = (int)a[1];
        watch.world.entity_stride = (unsigned)a[2];
        watch.world.clients = (const void *)a[3];
        watch.world.client_stride = (unsigned)a[4];
        break;
    case G_SEND_SERVER_COMMAND:
        mvd_game_command(watch.game, (int)a[0], (const char *)a[1]);
        break;
    case G_SET_CONFIGSTRING:
        mvd_game_configstring(watch.game, (int)a[0], (const char *)a[1]);
        break;
    case G_BOT_FREE_CLIENT:
        set_active((int)a[0], false);
        break;
    default:
        break;
    }
    intptr_t result = engine_call(number, arguments);
    if ((int)number == G_BOT_ALLOCATE_CLIENT) {
        set_active((int)result, true);
    }
    return result;
}

static void begin_level(bool restart) {
    if (!watch.game) {
        watch.game = mvd_game_new(&engine_services);
        watch.process = os_process_id();
    }
    /* Clients stay in the world through a restart, and enter a new map one by one. */
    watch.world = (mvd_world){.active_clients = restart ? watch.world.active_clients : 0};
    watch.settling = SETTLING_FRAMES;
    mvd_game_load(watch.game, restart);
}

static void capture_frame(int server_time) {
    /* The engine sets the server info, the system info and the warm-up without the game. */
    static const int engines_own[] = {0, 1, 5};
    if (watch.settling) {
        watch.settling--;
        return;
    }
    for (size_t i = 0; i < sizeof engines_own / sizeof *engines_own; i++) {
        char value[MVD_MAX_CONFIGSTRING_LENGTH + 1];
        engine_services.get_configstring(engines_own[i], value, sizeof value);
        mvd_game_configstring(watch.game, engines_own[i], value);
    }
    mvd_game_frame(watch.game, server_time, &watch.world);
}

void watch_before_call(int command, const int arguments[GAME_ARGUMENTS]) {
    if (command == GAME_INIT) {
        begin_level(arguments[2] != 0);
    } else if (command == GAME_CLIENT_BEGIN) {
        set_active(arguments[0], true);
    } else if (command == GAME_CLIENT_DISCONNECT ||
               (command == GAME_CLIENT_CONNECT && arguments[1])) {
        /* A player who connects anew may get the slot of their own dead connection. */
        set_active(arguments[0], false);
    }
}

void watch_after_call(int command, const int arguments[GAME_ARGUMENTS]) {
    if (command == GAME_RUN_FRAME) {
        capture_frame(arguments[0]);
    } else if (command == GAME_SHUTDOWN && !arguments[0]) {
        mvd_game_unload(watch.game);
    }
}

void watch_end(void) {
    /* A forked child has no background thread, and must not wait for one. */
    if (watch.process == os_process_id()) {
        mvd_game_free(watch.game);
        watch.game = NULL;
    }
}
