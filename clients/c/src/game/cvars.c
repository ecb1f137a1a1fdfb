#include "game/cvars.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/system.h"
#include "os/text.h"

/* The token file is fixed, or whoever has rcon could have another file sent to any address. */
static const struct {
    const char *name;
    const char *initial;
    bool fixed;
} table[CVAR_COUNT] = {
    [CVAR_ADDRESS] = {"sv_mvdaddr", "127.0.0.1:7960", false},
    [CVAR_SERVER] = {"sv_mvdserver", "", false},
    [CVAR_TOKEN_FILE] = {"sv_mvdtokenfile", "", true},
    [CVAR_TLS] = {"sv_mvdtls", "0", false},
    [CVAR_CA] = {"sv_mvdca", "", false},
    [CVAR_BUFFER] = {"sv_mvdbuffer", "16", false},
    [CVAR_SPILL] = {"sv_mvdspill", "", false},
    [CVAR_SPILL_LIMIT] = {"sv_mvdspilllimit", "256", false},
};

const char *cvars_name(size_t which) {
    return table[which].name;
}

const char *cvars_default(size_t which) {
    return table[which].initial;
}

/* An engine resets a cvar to the value that it was registered with, at cvar_restart for example. So
 * a cvar that the operator has set is registered with that value, and not with the default. */
static void register_cvar(const mvd_engine *engine, const char *name, const char *initial,
                          bool fixed) {
    char value[CVAR_SIZE];
    engine->get_cvar(name, value, sizeof value);
    engine->register_cvar(name, *value ? value : initial, fixed);
}

void cvars_register(const mvd_engine *engine) {
    for (size_t i = 0; i < CVAR_COUNT; i++) {
        register_cvar(engine, table[i].name, table[i].initial, table[i].fixed);
    }
    register_cvar(engine, "sv_mvdauto", "0", false);
}

void cvars_read(const mvd_engine *engine, cvars *reading) {
    memset(reading, 0, sizeof *reading);
    for (size_t i = 0; i < CVAR_COUNT; i++) {
        engine->get_cvar(table[i].name, reading->values[i], CVAR_SIZE);
    }
}

int cvars_number(const mvd_engine *engine, const char *name) {
    char value[16];
    engine->get_cvar(name, value, sizeof value);
    return (int)strtol(value, NULL, 10);
}

/* Strict, so that "sv_mvdtls yes" is an error and not a connection in the clear. */
static bool parse(const cvars *reading, size_t which, long least, long most, long *number,
                  mvd_message *reason) {
    const char *text = reading->values[which];
    char *end;
    *number = strtol(text, &end, 10);
    if (*end || *number < least || *number > most) {
        message_set(reason, "%s is \"%s\", and not a number from %ld to %ld", table[which].name,
                    text, least, most);
        return false;
    }
    return true;
}

mvd_client *cvars_open_client(const mvd_engine *engine, const cvars *reading, mvd_message *reason) {
    long tls;
    long buffer_mib;
    long spill_mib;
    if (!*reading->values[CVAR_ADDRESS]) {
        message_set(reason, "sv_mvdaddr is empty");
        return NULL;
    }
    for (size_t i = 0; i < CVAR_COUNT; i++) {
        if (strlen(reading->values[i]) == CVAR_SIZE - 1) {
            message_set(reason, "%s is longer than %d bytes", table[i].name, CVAR_SIZE - 2);
            return NULL;
        }
    }
    if (!parse(reading, CVAR_TLS, 0, 1, &tls, reason) ||
        !parse(reading, CVAR_BUFFER, 1, 1024, &buffer_mib, reason) ||
        !parse(reading, CVAR_SPILL_LIMIT, 1, 1 << 20, &spill_mib, reason)) {
        return NULL;
    }
    char host[80];
    char host_and_port[sizeof host + 16];
    os_host_name(host, sizeof host);
    snprintf(host_and_port, sizeof host_and_port, "%s:%d", host, cvars_number(engine, "net_port"));

    const char *server_id = reading->values[CVAR_SERVER];
    mvd_options options = mvd_default_options();
    options.address = reading->values[CVAR_ADDRESS];
    options.server_id = *server_id ? server_id : host_and_port;
    options.token_file = reading->values[CVAR_TOKEN_FILE];
    options.tls = tls;
    options.ca_file = reading->values[CVAR_CA];
    options.buffer_size = (size_t)buffer_mib << 20;
    options.spill_dir = reading->values[CVAR_SPILL];
    options.spill_limit = (uint64_t)spill_mib << 20;
    mvd_client *client;
    mvd_open(&options, &client, reason);
    return client;
}
