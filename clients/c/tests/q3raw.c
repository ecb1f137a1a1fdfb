#include "q3raw.h"

#include <stdlib.h>
#include <string.h>

static void expect(bool condition, const char *fault) {
    if (!condition) {
        fprintf(stderr, "the capture %s\n", fault);
        exit(1);
    }
}

static void read_bytes(q3raw *capture, void *into, size_t size) {
    expect(fread(into, 1, size, capture->file) == size, "is cut short");
}

static uint32_t read_number(q3raw *capture, size_t size) {
    uint32_t number = 0;
    read_bytes(capture, &number, size);
    return number;
}

static void read_string(q3raw *capture, char text[256]) {
    size_t length = 0;
    do {
        expect(length < 256, "has a header string that is too long");
        read_bytes(capture, &text[length], 1);
    } while (text[length++]);
}

static void read_text(q3raw *capture, uint32_t number, void (*handle)(int, const char *, size_t)) {
    static char text[UINT16_MAX + 1];
    size_t length = read_number(capture, 2);
    read_bytes(capture, text, length);
    text[length] = 0;
    handle((int)number, text, length);
}

void q3raw_open(q3raw *capture, FILE *file, q3raw_handler handler) {
    char text[256];
    capture->file = file;
    capture->handler = handler;
    read_bytes(capture, text, 8);
    expect(!memcmp(text, "Q3RW\1\0\0", 8), "is not a .q3raw of version 1");
    capture->fps = (int)read_number(capture, 4);
    capture->max_clients = (int)read_number(capture, 4);
    read_string(capture, capture->map);
    read_string(capture, text);
    for (uint32_t index; (index = read_number(capture, 2)) != UINT16_MAX;) {
        read_text(capture, index, handler.configstring);
    }
}

bool q3raw_next(q3raw *capture) {
    if (ungetc(getc(capture->file), capture->file) == EOF) {
        return false;
    }
    mvd_frame *frame = &capture->frame;
    *frame = (mvd_frame){.entities = capture->entities, .players = capture->players};
    frame->server_time = (int32_t)read_number(capture, 4);

    frame->entity_count = read_number(capture, 2);
    expect(frame->entity_count <= MVD_MAX_ENTITIES, "has too many entities");
    for (size_t i = 0; i < frame->entity_count; i++) {
        mvd_entity *entity = &capture->entities[i];
        entity->slot = (int)read_number(capture, 2);
        entity->sv_flags = read_number(capture, 4);
        entity->single_client = (int32_t)read_number(capture, 4);
        entity->state = capture->entity_states[i];
        read_bytes(capture, capture->entity_states[i], MVD_ENTITY_SIZE);
        expect(entity->slot < MVD_MAX_ENTITIES, "has an entity slot out of range");
    }
    frame->player_count = read_number(capture, 1);
    expect(frame->player_count <= MVD_MAX_CLIENTS, "has too many players");
    for (size_t i = 0; i < frame->player_count; i++) {
        capture->players[i] = (mvd_player){(int)read_number(capture, 1), capture->player_states[i]};
        read_bytes(capture, capture->player_states[i], MVD_PLAYER_SIZE);
        expect(capture->players[i].slot < MVD_MAX_CLIENTS, "has a player slot out of range");
    }
    for (uint32_t count = read_number(capture, 2); count; count--) {
        read_text(capture, read_number(capture, 2), capture->handler.configstring);
    }
    for (uint32_t count = read_number(capture, 2); count; count--) {
        read_text(capture, read_number(capture, 1), capture->handler.command);
    }
    return true;
}
