/* A game library that times another. Loaded from PATH, it runs PATH.game. At each shutdown it
 * appends to PATH.times a line "restart" or "load", and then for each game frame the server time,
 * the nanoseconds of GAME_RUN_FRAME, and those of the bots' thinking before it. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))

enum {
    GAME_INIT = 0,
    GAME_SHUTDOWN = 1,
    GAME_RUN_FRAME = 8,
    BOTAI_START_FRAME = 10
};
enum {
    FRAME_LIMIT = 1 << 17
};

typedef intptr_t (*syscall_function)(intptr_t number, ...);
typedef void (*entry_function)(syscall_function engine);
typedef intptr_t (*main_function)(int, int, int, int);

static void *library;
static main_function game_main;
static int restart;
static size_t frame_count;
static struct {
    int server_time;
    int64_t game;
    int64_t bots;
} frames[FRAME_LIMIT + 1];

static const char *beside_self(const char *suffix) {
    static char path[4096];
    Dl_info info;
    dladdr(&library, &info);
    snprintf(path, sizeof path, "%s%s", info.dli_fname, suffix);
    return path;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void write_times(void) {
    FILE *file = fopen(beside_self(".times"), "a");
    if (!file) {
        abort();
    }
    fprintf(file, "%s\n", restart ? "restart" : "load");
    for (size_t i = 0; i < frame_count; i++) {
        fprintf(file, "%d %" PRId64 " %" PRId64 "\n", frames[i].server_time, frames[i].game,
                frames[i].bots);
    }
    fclose(file);
}

EXPORT void dllEntry(syscall_function engine);
void dllEntry(syscall_function engine) {
    library = dlopen(beside_self(".game"), RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        abort();
    }
    entry_function entry;
    void *symbols[] = {dlsym(library, "dllEntry"), dlsym(library, "vmMain")};
    memcpy(&entry, &symbols[0], sizeof entry);
    memcpy(&game_main, &symbols[1], sizeof game_main);
    entry(engine);
}

EXPORT intptr_t vmMain(int command, int a0, int a1, int a2);
intptr_t vmMain(int command, int a0, int a1, int a2) {
    int64_t began = nanoseconds();
    intptr_t result = game_main(command, a0, a1, a2);
    int64_t took = nanoseconds() - began;
    if (command == GAME_INIT) {
        restart = a2;
    } else if (command == BOTAI_START_FRAME) {
        frames[frame_count].bots += took;
    } else if (command == GAME_RUN_FRAME && frame_count < FRAME_LIMIT) {
        frames[frame_count].server_time = a0;
        frames[frame_count++].game = took;
    } else if (command == GAME_SHUTDOWN) {
        write_times();
        dlclose(library);
    }
    return result;
}
