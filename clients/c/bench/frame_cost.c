/* Plays the raw capture on standard input through mvd_game, from memory laid out as OpenArena's,
 * and prints pairs of a figure and its unit.
 *
 *     frame-cost ADDRESS BUFFER_MIB SPEED */
#define _GNU_SOURCE

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "os/system.h"
#include "q3raw.h"

enum {
    ENTITY_STRIDE = 944,
    CLIENT_STRIDE = 1024,
    FRAME_LIMIT = 1 << 17
};
enum {
    LINKED_AT = 416,
    SV_FLAGS_AT = 424,
    SINGLE_CLIENT_AT = 428
};

static char **arguments;
static q3raw capture;
static mvd_game *game;
static char configstrings[MVD_MAX_CONFIGSTRINGS][MVD_MAX_CONFIGSTRING_LENGTH + 1];
static uint8_t entities[MVD_MAX_ENTITIES][ENTITY_STRIDE];
static uint8_t clients[MVD_MAX_CLIENTS][CLIENT_STRIDE];
static int64_t costs[FRAME_LIMIT];
static size_t frames;

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void print(const char *line) {
    fputs(line, stderr);
}

static void register_cvar(const char *name, const char *initial, bool fixed) {
    (void)name, (void)initial, (void)fixed;
}

static char fps[16];
static char max_clients[16];

static void get_cvar(const char *name, char *value, int size) {
    const char *cvars[][2] = {
        {"sv_fps", fps},           {"sv_mvdauto", "1"},          {"sv_maxclients", max_clients},
        {"mapname", capture.map},  {"sv_mvdaddr", arguments[1]}, {"sv_mvdbuffer", arguments[2]},
        {"sv_mvdspilllimit", "1"},
    };
    size_t i = 0;
    while (i < sizeof cvars / sizeof *cvars && strcmp(cvars[i][0], name) != 0) {
        i++;
    }
    strncpy(value, i < sizeof cvars / sizeof *cvars ? cvars[i][1] : "", (size_t)size - 1);
    value[size - 1] = 0;
}

static void get_configstring(int index, char *value, int size) {
    snprintf(value, (size_t)size, "%s", configstrings[index]);
}

static void on_configstring(int index, const char *value, size_t length) {
    memcpy(configstrings[index], value, length + 1);
    int64_t began = nanoseconds();
    mvd_game_configstring(game, index, value);
    costs[frames] += nanoseconds() - began;
}

static void on_command(int target, const char *text, size_t length) {
    (void)length;
    int64_t began = nanoseconds();
    mvd_game_command(game, target == MVD_EVERYONE ? -1 : target, text);
    costs[frames] += nanoseconds() - began;
}

static void lay_out(mvd_world *world) {
    for (int slot = 0; slot < world->entity_count; slot++) {
        entities[slot][LINKED_AT] = 0;
    }
    for (size_t i = 0; i < capture.frame.entity_count; i++) {
        const mvd_entity *entity = &capture.entities[i];
        uint8_t *shared = entities[entity->slot];
        memcpy(shared, entity->state, MVD_ENTITY_SIZE);
        memcpy(shared + SV_FLAGS_AT, &entity->sv_flags, 4);
        memcpy(shared + SINGLE_CLIENT_AT, &entity->single_client, 4);
        shared[LINKED_AT] = 1;
        if (entity->slot >= world->entity_count) {
            world->entity_count = entity->slot + 1;
        }
    }
    world->active_clients = 0;
    for (size_t i = 0; i < capture.frame.player_count; i++) {
        memcpy(clients[capture.players[i].slot], capture.players[i].state, MVD_PLAYER_SIZE);
        world->active_clients |= (uint64_t)1 << capture.players[i].slot;
    }
}

/* The send buffer is mapped apart from the heap, so this is all the rest, nghttp2's included. */
static size_t heap_in_use(void) {
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

static int compare(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void report(size_t heap) {
    double total = 0;
    for (size_t i = 0; i < frames; i++) {
        total += (double)costs[i];
    }
    qsort(costs, frames, sizeof *costs, compare);
    size_t rare = frames * 999 / 1000;
    printf("%.2f mean-us/frame\n%.2f p99.9-us/frame\n%.2f max-us/frame\n%zu heap-KiB\n",
           total / (double)frames / 1e3, (double)costs[rare] / 1e3, (double)costs[frames - 1] / 1e3,
           heap >> 10);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: frame-cost ADDRESS BUFFER_MIB SPEED <FILE.q3raw\n");
        return 2;
    }
    arguments = argv;
    q3raw_open(&capture, stdin, (q3raw_handler){on_configstring, on_command});
    snprintf(fps, sizeof fps, "%d", capture.fps);
    snprintf(max_clients, sizeof max_clients, "%d", capture.max_clients);
    costs[0] = 0;

    size_t heap_before = heap_in_use();
    size_t heap_peak = heap_before;
    double interval = 1e6 / capture.fps / strtod(argv[3], NULL);
    mvd_engine engine = {print, register_cvar, get_cvar, get_configstring};
    mvd_world world = {entities, ENTITY_STRIDE, 0, clients, CLIENT_STRIDE, 0};
    game = mvd_game_new(&engine);
    mvd_game_load(game, false);
    os_sleep(SECOND / 2); /* the game starts, and its frames settle */
    for (int64_t start = os_now(); frames < FRAME_LIMIT - 1 && q3raw_next(&capture); frames++) {
        int64_t early = start + (int64_t)((double)frames * interval) - os_now();
        os_sleep(early > 0 ? early : 0);
        lay_out(&world);
        int64_t began = nanoseconds();
        mvd_game_frame(game, capture.frame.server_time, &world);
        costs[frames] += nanoseconds() - began;
        size_t heap = frames % 16 ? 0 : heap_in_use();
        heap_peak = heap > heap_peak ? heap : heap_peak;
    }
    mvd_game_status(game);
    mvd_game_free(game);
    report(heap_peak - heap_before);
    return 0;
}
