#include "log/spill.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "os/text.h"

#define MAGIC_SIZE 8
#define WRITE_SIZE ((size_t)32 << 10)

static const char preamble[SPILL_FIRST_RECORD] = "MVDSPILL\1\0\0";

typedef struct record {
    uint32_t crc;
    uint32_t size;
    uint32_t kind;
    uint32_t lost_frames;
    int64_t captured;
} record;

static spill *spill_new(const char *path, int handle) {
    spill *file = calloc(1, sizeof *file);
    char *copy = text_copy(path);
    if (!file || !copy) {
        free(file);
        free(copy);
        os_close(handle);
        return NULL;
    }
    file->path = copy;
    file->handle = handle;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320U : 0);
        }
        file->crc_table[byte] = crc;
    }
    return file;
}

static uint32_t add_to_crc(const spill *file, uint32_t crc, span bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        crc = crc >> 8 ^ file->crc_table[(crc ^ bytes.data[i]) & 0xFF];
    }
    return crc;
}

static uint32_t checksum(const spill *file, const record *head, span body) {
    uint8_t bytes[sizeof *head];
    memcpy(bytes, head, sizeof bytes);
    span covered = {bytes + sizeof head->crc, sizeof bytes - sizeof head->crc};
    return ~add_to_crc(file, add_to_crc(file, UINT32_MAX, covered), body);
}

static void write_pending(spill *file) {
    if (!file->error) {
        file->error = file->pending.failed ? -ENOMEM
                                           : os_file_write(file->handle, file->written,
                                                           file->pending.data, file->pending.size);
    }
    file->written += (int64_t)file->pending.size;
    buffer_clear(&file->pending);
}

void spill_append(spill *file, const entry *item) {
    record head = {0, (uint32_t)item->body.size, item->kind, item->lost_frames, item->captured};
    head.crc = checksum(file, &head, item->body);
    buffer_append(&file->pending, &head, sizeof head);
    buffer_append(&file->pending, item->body.data, item->body.size);
    if (file->pending.size >= WRITE_SIZE) {
        write_pending(file);
    }
}

int spill_commit(spill *file) {
    write_pending(file);
    buffer_free(&file->pending);
    int error = file->error ? file->error : os_file_sync(file->handle);
    if (error) {
        /* A later sync might succeed although these bytes are gone. */
        os_file_truncate(file->handle, file->size);
        file->written = file->size;
    }
    file->size = file->written;
    file->error = 0;
    return error;
}

spill *spill_create(const char *folder, const char *run_id, const entry *header, int *error) {
    char path[OS_PATH_SIZE];
    char unfinished[OS_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s" SPILL_SUFFIX, folder, run_id);
    snprintf(unfinished, sizeof unfinished, "%s/%s" SPILL_UNFINISHED_SUFFIX, folder, run_id);
    *error = os_folder_create(folder);
    int handle = *error ? *error : os_file_create(unfinished);
    spill *file = handle < 0 ? NULL : spill_new(path, handle);
    if (!file) {
        *error = handle < 0 ? handle : -ENOMEM;
        return NULL;
    }
    buffer_append(&file->pending, preamble, sizeof preamble);
    spill_append(file, header);
    *error = spill_commit(file);
    *error = *error ? *error : os_rename(unfinished, path);
    *error = *error ? *error : os_folder_sync(folder);
    if (*error) {
        os_remove(unfinished);
        spill_remove(file);
        return NULL;
    }
    return file;
}

spill_open_result spill_open(const char *path, spill **file) {
    int handle = os_file_open(path);
    *file = handle < 0 ? NULL : spill_new(path, handle);
    if (!*file) {
        return SPILL_MISSING;
    }
    char start[sizeof preamble];
    (*file)->size = os_file_size(handle);
    if (os_file_read(handle, 0, start, sizeof start) || memcmp(start, preamble, MAGIC_SIZE) != 0) {
        return SPILL_DAMAGED;
    }
    return memcmp(start, preamble, sizeof preamble) != 0 ? SPILL_FOREIGN : SPILL_OPENED;
}

bool spill_claim(spill *file) {
    if (os_file_lock(file->handle)) {
        return false;
    }
    file->size = os_file_size(file->handle); /* its last owner may have added to it */
    return true;
}

bool spill_read(spill *file, int64_t *offset, entry *item) {
    record head;
    int64_t body_at = *offset + (int64_t)sizeof head;
    if (body_at > file->size || os_file_read(file->handle, *offset, &head, sizeof head) ||
        head.size > MESSAGE_LIMIT || head.size > file->size - body_at) {
        return false;
    }
    buffer_clear(&file->body);
    uint8_t *body = buffer_room(&file->body, head.size);
    *item = (entry){head.kind, head.lost_frames, head.captured, {body, head.size}};
    if (!body || os_file_read(file->handle, body_at, body, head.size) ||
        checksum(file, &head, item->body) != head.crc) {
        return false;
    }
    *offset = body_at + head.size;
    return true;
}

void spill_close(spill *file) {
    if (file) {
        os_close(file->handle);
        buffer_free(&file->pending);
        buffer_free(&file->body);
        free(file->path);
        free(file);
    }
}

int spill_remove(spill *file) {
    int error = os_remove(file->path);
    spill_close(file);
    return error;
}

int spill_set_aside(spill *file) {
    char aside[OS_PATH_SIZE];
    snprintf(aside, sizeof aside, "%s.bad", file->path);
    int error = os_rename(file->path, aside);
    spill_close(file);
    return error;
}

static void add_size(void *total, const char *name, int64_t size) {
    if (strstr(name, SPILL_SUFFIX)) {
        *(uint64_t *)total += (uint64_t)size;
    }
}

uint64_t spill_folder_size(const char *folder) {
    uint64_t total = 0;
    os_folder_list(folder, add_size, &total);
    return total;
}
