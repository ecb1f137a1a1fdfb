#include "log/starts.h"

#include "mvd.h"

static void empty(open_start *slot) {
    buffer_free(&slot->body);
    *slot = (open_start){0};
}

bool starts_add(open_starts *starts, uint64_t sequence, const entry *item) {
    uint64_t kind = pb_find_number(item->body, START_KIND);
    bool automatic = kind == MVD_START_AUTOMATIC;
    open_start *slot = automatic ? &starts->automatic : &starts->other;
    empty(slot);
    if (!automatic || !pb_find_number(item->body, START_WITHDRAW)) {
        *slot = (open_start){.sequence = sequence, .captured = item->captured, .kind = kind};
        buffer_append(&slot->body, item->body.data, item->body.size);
    }
    return !slot->body.failed;
}

void starts_stop(open_starts *starts) {
    empty(starts->other.sequence ? &starts->other : &starts->automatic);
}

void starts_end_map(open_starts *starts) {
    empty(&starts->automatic);
    if (starts->other.kind != MVD_START_EXACT) {
        empty(&starts->other);
    }
}

void starts_free(open_starts *starts) {
    empty(&starts->automatic);
    empty(&starts->other);
}

static void describe(const open_start *slot, buffer *hello) {
    if (slot->sequence) {
        size_t opened = pb_open(hello);
        pb_number(hello, ENTRY_SEQUENCE, slot->sequence);
        pb_number(hello, ENTRY_CAPTURED, (uint64_t)slot->captured);
        pb_bytes(hello, KIND_START, buffer_span(&slot->body));
        pb_close(hello, HELLO_OPEN_STARTS, opened);
    }
}

void starts_describe(const open_starts *starts, buffer *hello) {
    bool automatic_first = starts->automatic.sequence < starts->other.sequence;
    describe(automatic_first ? &starts->automatic : &starts->other, hello);
    describe(automatic_first ? &starts->other : &starts->automatic, hello);
}

bool starts_load(open_starts *starts, span encoded_entry) {
    uint64_t sequence = 0;
    entry item = {.kind = KIND_START};
    pb_reader in = {.rest = encoded_entry};
    while (pb_next(&in)) {
        if (in.field == ENTRY_SEQUENCE) {
            sequence = in.value;
        } else if (in.field == ENTRY_CAPTURED) {
            item.captured = (int64_t)in.value;
        } else if (in.field == KIND_START) {
            item.body = in.bytes;
        }
    }
    return !in.malformed && starts_add(starts, sequence, &item);
}
