/* The field numbers of stream.proto, and an entry of the log. A test in integration/game compares
 * every number here with the proto file's descriptor. */
#ifndef MVD_WIRE_H
#define MVD_WIRE_H

#include "log/pb.h"

enum {
    REQUEST_HELLO = 1,
    REQUEST_ENTRIES,
    REQUEST_CLOCK,
    REQUEST_BACKLOG
};
enum {
    HELLO_SERVER_ID = 1,
    HELLO_RUN_ID,
    HELLO_FIRST_SEQUENCE,
    HELLO_BASE,
    HELLO_BACKFILL,
    HELLO_PENDING_RUN_IDS,
    HELLO_CLIENT,
    HELLO_OPEN_STARTS
};
enum {
    BASE_GAME_STATE = 1,
    BASE_GAME_STATE_SEQUENCE,
    BASE_FRAME
};
enum {
    ENTRY_SEQUENCE = 1,
    ENTRY_CAPTURED,
    ENTRY_LOST_FRAMES
};
enum {
    STATE_MAP = 1,
    STATE_FPS,
    STATE_MAX_CLIENTS,
    STATE_CONFIGSTRINGS,
    STATE_SAME_MAP
};
enum {
    FRAME_SERVER_TIME = 1,
    FRAME_FORM,
    FRAME_ENTITIES,
    FRAME_PLAYERS,
    FRAME_CONFIGSTRINGS,
    FRAME_COMMANDS
};
enum {
    FORM_CHANGES = 2
};
enum {
    START_KIND = 1,
    START_MATCH_ID,
    START_LABELS,
    START_WITHDRAW
};
enum {
    LABEL_KEY = 1,
    LABEL_VALUE
};
enum {
    RESPONSE_DURABLE = 1,
    RESPONSE_RECEIVED,
    RESPONSE_MATCH_ID,
    RESPONSE_NOTICES,
    RESPONSE_BATCH_MS
};

/* Each is the number of its field in Entry. */
enum {
    KIND_FRAME = 4,
    KIND_GAME_STATE,
    KIND_MAP_END,
    KIND_START,
    KIND_STOP,
    KIND_HEARTBEAT
};

/* An entry's sequence number follows from its place in the log. */
typedef struct entry {
    uint32_t kind;
    uint32_t lost_frames;
    int64_t captured;
    span body; /* the encoded message of its kind */
} entry;

/* gRPC puts a flag and a big-endian length before each message. */
#define GRPC_PREFIX_SIZE ((size_t)5)
#define MESSAGE_LIMIT ((size_t)16 << 20)

enum {
    GRPC_OK = 0,
    GRPC_UNKNOWN = 2,
    GRPC_INVALID_ARGUMENT = 3,
    GRPC_ALREADY_EXISTS = 6,
    GRPC_PERMISSION_DENIED = 7,
    GRPC_RESOURCE_EXHAUSTED = 8,
    GRPC_FAILED_PRECONDITION = 9,
    GRPC_ABORTED = 10,
    GRPC_INTERNAL = 13,
    GRPC_UNAVAILABLE = 14,
    GRPC_UNAUTHENTICATED = 16
};

#endif
