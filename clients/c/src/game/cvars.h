/* The cvars that say how to reach the service. */
#ifndef MVD_CVARS_H
#define MVD_CVARS_H

#include "mvd.h"

#define CVAR_SIZE 1024 /* the size of a console line; a value that fills it may have been cut */

enum {
    CVAR_ADDRESS,
    CVAR_SERVER,
    CVAR_TOKEN_FILE,
    CVAR_TLS,
    CVAR_CA,
    CVAR_BUFFER,
    CVAR_SPILL,
    CVAR_SPILL_LIMIT,
    CVAR_COUNT
};

/* Two readings can be compared with memcmp. */
typedef struct cvars {
    char values[CVAR_COUNT][CVAR_SIZE];
} cvars;

const char *cvars_name(size_t which);
const char *cvars_default(size_t which);
/* Creates the cvars that do not exist yet. */
void cvars_register(const mvd_engine *engine);
void cvars_read(const mvd_engine *engine, cvars *reading);
int cvars_number(const mvd_engine *engine, const char *name);

/* Opens a client as a reading says, or returns NULL and the reason. */
mvd_client *cvars_open_client(const mvd_engine *engine, const cvars *reading, mvd_message *reason);

#endif
