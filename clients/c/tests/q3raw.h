/* Reads an uncompressed raw capture (.q3raw). Any fault in it ends the program. */
#ifndef MVD_Q3RAW_H
#define MVD_Q3RAW_H

#include <stdio.h>

#include "mvd.h"

/* Each text is also terminated. */
typedef struct q3raw_handler {
    void (*configstring)(int index, const char *value, size_t length);
    void (*command)(int target, const char *text, size_t length);
} q3raw_handler;

typedef struct q3raw {
    FILE *file;
    q3raw_handler handler;
    int fps;
    int max_clients;
    char map[256];
    mvd_frame frame;
    mvd_entity entities[MVD_MAX_ENTITIES];
    mvd_player players[MVD_MAX_CLIENTS];
    uint8_t entity_states[MVD_MAX_ENTITIES][MVD_ENTITY_SIZE];
    uint8_t player_states[MVD_MAX_CLIENTS][MVD_PLAYER_SIZE];
} q3raw;

/* Reads the header, and hands its configstrings over. */
void q3raw_open(q3raw *capture, FILE *file, q3raw_handler handler);
/* Reads the next frame, if there is one, and hands its configstrings and commands over. */
bool q3raw_next(q3raw *capture);

#endif
