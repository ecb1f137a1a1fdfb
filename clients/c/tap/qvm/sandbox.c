#include "qvm/sandbox.h"

#include <stdlib.h>
#include <string.h>

#include "qvm/private.h"
#include "qvm/signatures.h"

enum {
    ENTITY_SLOTS = 1024,
    NO_ENTITY = 1023,
    FILE_HANDLES = 64,
    BOT_MESSAGE_SIZE = 268, /* up to its two pointers, which a QVM has no use for */
    MOVER_AT = 36,          /* in a move state: the bot's entity, and then its client slot */
    BOT_TEXT_LIMIT = 4096,  /* games use 256 bytes */
    MATCH_VARIABLES = 8,
    MATCH_VARIABLES_AT = 264 /* each is a signed offset byte, padding, and a length */
};

static struct {
    syscall_forwarder forward;
    uint32_t max_clients;
    uint32_t entities; /* their address */
    uint32_t entity_stride;
    uint32_t extension_numbers[EXTENSION_COUNT]; /* 0 until the QVM has looked one up */
} sandbox;

/* One system call, with its arguments as the QVM passed them and as the engine gets them. */
typedef struct request {
    qvm_machine *machine;
    uint32_t number;
    uint32_t words[SYSCALL_ARGUMENTS];
    intptr_t arguments[SYSCALL_ARGUMENTS];
} request;

static uint32_t forward_request(const request *call) {
    return (uint32_t)sandbox.forward((intptr_t)call->number, call->arguments);
}

static const signature *find_signature(uint32_t number) {
    const signature *found = signature_of_call(number);
    for (size_t i = 0; !found && i < EXTENSION_COUNT; i++) {
        if (sandbox.extension_numbers[i] == number && extensions[i].call.arguments) {
            found = &extensions[i].call;
        }
    }
    return found;
}

/* ---- Checking the arguments ---- */

static bool is_inside_memory(const qvm_memory *memory, int32_t entity) {
    int64_t address = sandbox.entities + (int64_t)entity * sandbox.entity_stride;
    return address >= 0 && address <= memory->mask;
}

/* Returns false if the call is about a client or a file that cannot exist, and is left out. */
static bool translate(request *call, const char *kinds) {
    const qvm_memory *memory = &call->machine->memory;
    for (size_t i = 0; kinds[i]; i++) {
        uint32_t word = call->words[i];
        char kind = kinds[i];
        call->arguments[i] = (int32_t)word;
        if (kind == 'i') {
            continue;
        }
        /* Where the engine would crash on NULL, it gets the QVM's address 0 instead. */
        if (kind == 'p' || (kind == 'n' && word)) {
            call->arguments[i] = (intptr_t)qvm_memory_at(memory, word);
        } else if (kind == 'e' && !is_inside_memory(memory, (int32_t)word)) {
            call->arguments[i] = NO_ENTITY;
        } else if ((kind == 'c' && word >= sandbox.max_clients) ||
                   (kind == 'h' && (!word || word >= FILE_HANDLES))) {
            return false;
        }
    }
    return true;
}

static bool refuse_length(const request *call, int32_t length, uint32_t address) {
    qvm_fail(call->machine, "system call %u has the bad length %d for address %u", call->number,
             length, address);
    return false;
}

static bool check_array(const request *call, array_argument array) {
    if (!array.address || !call->arguments[array.address - 1]) {
        return true;
    }
    uint32_t address = call->words[array.address - 1];
    int32_t count = (int32_t)call->words[array.count - 1];
    bool fits =
        count >= array.least && (!array.most || count <= array.most) &&
        (uint64_t)count * array.element_size <= qvm_memory_room(&call->machine->memory, address);
    return fits || refuse_length(call, count, address);
}

/* ---- Calls that need more than that ---- */

/* The engine keeps these pointers, and uses any entity slot and any client slot. All 64 clients
 * must fit, because a game can raise sv_maxclients. */
static uint32_t locate_game_data(const request *call) {
    const qvm_memory *memory = &call->machine->memory;
    const uint32_t *words = call->words;
    if (words[1] > ENTITY_SLOTS ||
        (uint64_t)words[2] * ENTITY_SLOTS > qvm_memory_room(memory, words[0]) ||
        (uint64_t)words[4] * MVD_MAX_CLIENTS > qvm_memory_room(memory, words[3])) {
        qvm_fail(call->machine, "its entities or its clients do not fit its memory");
        return 0;
    }
    sandbox.entities = words[0] & memory->mask;
    sandbox.entity_stride = words[2];
    return forward_request(call);
}

static bool may_unload_the_game(const char *command) {
    /* An empty command runs all that are waiting. */
    static const char *const names[] = {"",           "map_restart",  "map",
                                        "devmap",     "spmap",        "spdevmap",
                                        "killserver", "game_restart", "reload"};
    char name[16] = "";
    command += strspn(command, " \t\r\n\"");
    size_t length = strcspn(command, " \t\r\n\";");
    memcpy(name, command, length < sizeof name ? length : sizeof name - 1);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (text_equals_any_case(name, names[i])) {
            return true;
        }
    }
    return false;
}

/* An engine can restart a QVM that is running, but exits rather than unload a running library. */
static uint32_t run_console_command(request *call) {
    if (call->arguments[0] == EXEC_NOW && may_unload_the_game((const char *)call->arguments[1])) {
        call->arguments[0] = EXEC_INSERT;
    }
    return forward_request(call);
}

/* A 64-bit CNQ3 writes its own, larger structure, with two of its own pointers. */
static uint32_t next_bot_message(request *call) {
    uint64_t message[BOT_MESSAGE_SIZE / sizeof(uint64_t) + 8];
    void *destination = (void *)call->arguments[1];
    memcpy(message, destination, BOT_MESSAGE_SIZE);
    call->arguments[1] = (intptr_t)message;
    uint32_t result = forward_request(call);
    memcpy(destination, message, BOT_MESSAGE_SIZE);
    return result;
}

/* The engine takes a length from inside the match, and copies without limit if it is negative. */
static uint32_t get_match_variable(const request *call) {
    if (call->words[1] < MATCH_VARIABLES) {
        const uint8_t *variable =
            (const uint8_t *)call->arguments[0] + MATCH_VARIABLES_AT + (size_t)8 * call->words[1];
        int32_t length;
        memcpy(&length, variable + 4, sizeof length);
        if (*variable < 0x80 && length < 0) {
            return refuse_length(call, length, call->words[0]);
        }
    }
    return forward_request(call);
}

/* The engine lengthens the text in place. A short one has room for that in the guard. */
static uint32_t replace_synonyms(const request *call) {
    const uint8_t *text = qvm_memory_at(&call->machine->memory, call->words[0]);
    return memchr(text, 0, BOT_TEXT_LIMIT) ? forward_request(call) : 0;
}

/* The engine keeps the two numbers, and uses them without a check whenever the bot moves. */
static uint32_t fill_in_move_state(const request *call) {
    uint32_t mover[2];
    memcpy(mover, (const uint8_t *)call->arguments[1] + MOVER_AT, sizeof mover);
    return mover[0] < ENTITY_SLOTS && mover[1] < sandbox.max_clients ? forward_request(call) : 0;
}

/* A QVM is told only of the extensions whose arguments are known. Their numbers can differ from one
 * engine to the next, so this learns them from the engine's answers. */
static uint32_t look_extension_up(const request *call) {
    for (size_t i = 0; i < EXTENSION_COUNT; i++) {
        if (text_equals_any_case((const char *)call->arguments[2], extensions[i].name)) {
            char number[16] = "";
            intptr_t own[SYSCALL_ARGUMENTS] = {(intptr_t)number, sizeof number,
                                               (intptr_t)extensions[i].name};
            sandbox.forward(G_GET_EXTENSION, own);
            sandbox.extension_numbers[i] = (uint32_t)strtol(number, NULL, 10);
            return forward_request(call);
        }
    }
    return 0;
}

static uint32_t carry_out(request *call) {
    const qvm_memory *memory = &call->machine->memory;
    const qvm_dialect *dialect = &call->machine->dialect;
    const uint32_t *words = call->words;
    switch (call->number) {
    case G_MEMSET:
        qvm_memory_fill(memory, words[0], (uint8_t)words[1], words[2]);
        return dialect->returns_destination ? words[0] : 0;
    case G_MEMCPY:
        qvm_memory_copy(memory, words[0], words[1], words[2]);
        return dialect->returns_destination ? words[0] : 0;
    case G_STRNCPY:
        qvm_memory_copy_string(memory, words[0], words[1], words[2]);
        return words[0];
    case G_CVAR_REGISTER:
    case G_CVAR_UPDATE:
    case G_CVAR_VARIABLE_STRING_BUFFER:
        return dialect->has_private_cvars && private_cvar_withhold(call->number, call->arguments)
                   ? 0
                   : forward_request(call);
    case G_SEND_CONSOLE_COMMAND:
        return run_console_command(call);
    case G_LOCATE_GAME_DATA:
        return locate_game_data(call);
    case G_BOT_NEXT_MESSAGE:
        return next_bot_message(call);
    case G_BOT_MATCH_VARIABLE:
        return get_match_variable(call);
    case G_BOT_REPLACE_SYNONYMS:
        return replace_synonyms(call);
    case G_BOT_FILL_IN_MOVE_STATE:
        return fill_in_move_state(call);
    case G_GET_EXTENSION:
        return look_extension_up(call);
    default:
        return forward_request(call);
    }
}

static uint32_t system_call(qvm_machine *machine, uint32_t number, uint32_t arguments) {
    const signature *shape = find_signature(number);
    if (!shape) {
        qvm_fail(machine, "it makes the unknown system call %u", number);
        return 0;
    }
    request call;
    call.machine = machine;
    call.number = number;
    memcpy(call.words, qvm_memory_at(&machine->memory, arguments), sizeof call.words);
    memset(call.arguments, 0, sizeof call.arguments);
    bool sound = translate(&call, shape->arguments) && check_array(&call, shape->arrays[0]) &&
                 check_array(&call, shape->arrays[1]);
    return sound ? carry_out(&call) : 0;
}

void sandbox_reset(qvm_machine *machine, syscall_forwarder forward) {
    char version[64];
    char slots[16];
    engine_services.get_cvar("version", version, sizeof version);
    engine_services.get_cvar("sv_maxclients", slots, sizeof slots);
    uint32_t max_clients = (uint32_t)strtol(slots, NULL, 10);
    memset(&sandbox, 0, sizeof sandbox);
    sandbox.forward = forward;
    sandbox.max_clients = max_clients < MVD_MAX_CLIENTS ? max_clients : MVD_MAX_CLIENTS;
    machine->dialect = qvm_dialect_of(version);
    machine->system_call = system_call;
    if (machine->dialect.has_private_cvars) {
        private_cvars_find();
    }
    /* Until the QVM locates its entities, the engine would use NULL or those of an earlier game. */
    intptr_t start = (intptr_t)machine->memory.bytes;
    forward(G_LOCATE_GAME_DATA, (intptr_t[SYSCALL_ARGUMENTS]){start, 0, 0, start, 0});
}
