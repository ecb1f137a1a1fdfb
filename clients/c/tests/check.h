/* A small test runner. It stops at the first check that fails. MVD_SEED repeats a random run. */
#ifndef MVD_CHECK_H
#define MVD_CHECK_H

#include <string.h>

#include "client/state.h"
#include "os/file.h"

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        check_add(#name, name);                                                                    \
    }                                                                                              \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define BYTES(literal) ((span){(const uint8_t *)(literal), sizeof(literal) - 1})
#define MIB ((size_t)1 << 20)

/* Fails the test if the condition does not come to hold within 90 s. */
#define EVENTUALLY(condition)                                                                      \
    for (int64_t deadline = os_now() + 90 * SECOND; !(condition); os_sleep(MILLISECOND))           \
    CHECK(os_now() < deadline)

void check_add(const char *name, void (*run)(void));
__attribute__((noreturn)) void check_failed(const char *file, int line, const char *condition);

uint32_t random_below(uint32_t limit);
bool same_bytes(span a, span b);

/* A folder that is empty when each test begins, and a path in it that lasts until the next call. */
const char *test_folder(void);
const char *test_path(const char *name);
void write_file(const char *path, span content);

/* A loopback address that this process holds, and that refuses connections. */
const char *refusing_address(void);

/* The entry that is index places from the oldest in a client's ring. It must be there. */
entry entry_at(const mvd_client *client, size_t index);
/* How many fields of a number a message has, and one of them. */
size_t count_fields(span message, uint64_t field);
pb_reader field_at(span message, uint64_t field, size_t index);
bool has_pair(span message, uint64_t field, size_t index, uint64_t number, const char *text);

#endif
