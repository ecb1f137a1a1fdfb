/* The checked copy of a client's options. It does not change once loaded. */
#ifndef MVD_SETTINGS_H
#define MVD_SETTINGS_H

#include "mvd.h"

#define ADDRESS_LIMIT 16
#define TOKEN_LIMIT 1024

typedef struct address {
    char host[256];
    char port[6];
    char authority[264]; /* HOST:PORT, with brackets round an IPv6 address */
} address;

/* A string that was not given is empty. */
typedef struct settings {
    address addresses[ADDRESS_LIMIT];
    size_t address_count;
    char *server_id;
    char *token;
    char *token_file;
    char *ca_file;
    char *spill_dir;
    bool tls;
    uint64_t spill_limit;
} settings;

/* Fills in zeroed settings, which need settings_free whatever the result. */
mvd_result settings_load(settings *config, const mvd_options *options, mvd_message *reason);
void settings_free(settings *config);

/* Gives the token, empty if there is none. Reads the disk, so it is not for the game thread. */
bool settings_token(const settings *config, char token[TOKEN_LIMIT + 1], mvd_message *reason);

#endif
