#define _GNU_SOURCE

#include "check.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static struct {
    const char *name;
    void (*run)(void);
} tests[128];
static size_t test_count;
static size_t running;
static uint64_t seed;
static uint64_t random_state;
static char folder[1024];

void check_add(const char *name, void (*run)(void)) {
    CHECK(test_count < COUNT(tests));
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void check_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s failed with MVD_SEED=%" PRIu64 ": %s\n", file, line,
            tests[running].name, seed, condition);
    _exit(1);
}

uint32_t random_below(uint32_t limit) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random_state >> 32) * limit >> 32);
}

bool same_bytes(span a, span b) {
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

const char *test_folder(void) {
    return folder;
}

const char *test_path(const char *name) {
    static char path[OS_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

void write_file(const char *path, span content) {
    int file = os_file_create(path);
    CHECK(file >= 0 && os_file_write(file, 0, content.data, content.size) == 0);
    os_close(file);
}

const char *refusing_address(void) {
    static char text[32];
    if (!*text) {
        struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof bound;
        int held = socket(AF_INET, SOCK_STREAM, 0);
        CHECK(bind(held, (struct sockaddr *)&bound, size) == 0);
        CHECK(getsockname(held, (struct sockaddr *)&bound, &size) == 0);
        snprintf(text, sizeof text, "127.0.0.1:%d", ntohs(bound.sin_port));
    }
    return text;
}

entry entry_at(const mvd_client *client, size_t index) {
    entry item;
    size_t position = LOAD(&client->ring.tail);
    do {
        CHECK(ring_read(&client->ring, &position, &item));
    } while (index--);
    return item;
}

size_t count_fields(span message, uint64_t field) {
    size_t count = 0;
    pb_reader in = {.rest = message};
    while (pb_next(&in)) {
        count += in.field == field;
    }
    CHECK(!in.malformed);
    return count;
}

pb_reader field_at(span message, uint64_t field, size_t index) {
    pb_reader in = {.rest = message};
    do {
        CHECK(pb_next(&in));
    } while (in.field != field || index--);
    return in;
}

bool has_pair(span message, uint64_t field, size_t index, uint64_t number, const char *text) {
    uint64_t found;
    span bytes;
    return pb_read_pair(field_at(message, field, index).bytes, &found, &bytes) && found == number &&
           same_bytes(bytes, span_of(text));
}

static void remove_file(void *context, const char *name, int64_t size) {
    (void)context, (void)size;
    CHECK(os_remove(test_path(name)) == 0);
}

int main(int argc, char **argv) {
    const char *temporary = getenv("TMPDIR");
    const char *chosen_seed = getenv("MVD_SEED");
    seed = chosen_seed ? strtoull(chosen_seed, NULL, 10) : os_random();
    snprintf(folder, sizeof folder, "%s/mvd-test-XXXXXX", temporary ? temporary : "/tmp");
    CHECK(mkdtemp(folder));
    size_t passed = 0;
    for (; running < test_count; running++) {
        if (argc < 2 || strstr(tests[running].name, argv[1])) {
            random_state = seed;
            tests[running].run();
            os_folder_list(folder, remove_file, NULL);
            passed++;
        }
    }
    rmdir(folder);
    printf("%zu tests passed\n", passed);
    return !passed;
}
