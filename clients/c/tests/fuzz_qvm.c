/* libFuzzer's target for the QVM host. No file crashes the loader or the interpreter, the engine is
 * given no pointer or length that leaves the QVM's memory, and fusing instructions changes nothing.
 *
 * An input that begins with the byte of a QVM's magic is a file. Few of those would pass the
 * loader, so any other input is a recipe for a program that keeps its operand stack in order. */
#include <stdlib.h>
#include <string.h>

#include "qvm/fusion.h"
#include "qvm/sandbox.h"
#include "qvm/signatures.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define SMALL_MEMORY (128U << 10)
#define HEADER_SIZE 32

/* ---- Writing a program ---- */

#define SINGLE(name, value_size, pops, pushes) FUSION_ROW(name)
static const uint8_t sequences[][FUSION_LENGTH_LIMIT + 1] = {QVM_OPCODES(SINGLE)
                                                                 FUSIONS(FUSION_ROW)};

#define SEQUENCE_COUNT (sizeof sequences / sizeof *sequences)

static struct {
    span recipe; /* what is left of it */
    uint8_t file[16384];
    uint32_t size;
    uint32_t count;
    int depth;
} writer;

static uint32_t take(size_t size) {
    uint32_t value = 0;
    size = size < writer.recipe.size ? size : writer.recipe.size;
    memcpy(&value, writer.recipe.data, size);
    writer.recipe = (span){writer.recipe.data + size, writer.recipe.size - size};
    return value;
}

/* Most values are small, near the end of the memory, or the number of a system call. */
static uint32_t take_value(void) {
    uint32_t first = take(1);
    if (first < 160) {
        return first < 128 ? first : SMALL_MEMORY - (first - 128);
    }
    return first < 224 ? ~(take(2) % (G_GET_EXTENSION + 8)) : take(4);
}

static void write_instruction(uint8_t opcode, uint32_t value) {
    qvm_opcode shape = qvm_opcodes[opcode];
    writer.file[writer.size++] = opcode;
    memcpy(writer.file + writer.size, &value, shape.value_size);
    writer.size += shape.value_size;
    writer.count++;
    writer.depth += shape.pushes - shape.pops;
}

static void write_sequence(const uint8_t *sequence) {
    int needed = 0;
    int change = 0;
    bool leaves = false; /* in which case no other operand may be on the stack */
    for (const uint8_t *at = sequence; *at != OP_NONE; at++) {
        change -= qvm_opcodes[*at].pops;
        needed = -change > needed ? -change : needed;
        change += qvm_opcodes[*at].pushes;
        leaves |= QVM_IS_BRANCH(*at) || *at == OP_JUMP || *at == OP_ENTER || *at == OP_LEAVE;
    }
    while (writer.depth < needed) {
        write_instruction(OP_CONST, take_value());
    }
    while (leaves && writer.depth > needed) {
        write_instruction(OP_ARG, 8 + 4 * (uint32_t)(writer.depth % SYSCALL_ARGUMENTS));
    }
    for (const uint8_t *at = sequence; *at != OP_NONE; at++) {
        write_instruction(*at, qvm_opcodes[*at].value_size ? take_value() : 0);
    }
}

static void write_system_call(void) {
    uint32_t number = take(2) % (G_GET_EXTENSION + 8);
    const signature *shape = signature_of_call(number);
    for (uint32_t i = 0; i < (shape ? strlen(shape->arguments) : 4); i++) {
        write_instruction(OP_CONST, take_value());
        write_instruction(OP_ARG, 8 + 4 * i);
    }
    write_instruction(OP_CONST, ~number);
    write_instruction(OP_CALL, 0);
}

static span write_program(span recipe) {
    static const uint8_t leave[] = {OP_LEAVE, OP_NONE};
    writer.recipe = recipe;
    writer.size = HEADER_SIZE;
    writer.count = 0;
    writer.depth = 0;
    write_instruction(OP_ENTER, 64);
    while (writer.recipe.size && writer.size < sizeof writer.file / 2) {
        uint32_t choice = take(1);
        choice < 192 ? write_sequence(sequences[(choice | take(1) << 8) % SEQUENCE_COUNT])
                     : write_system_call();
    }
    write_sequence(leave);
    /* The code is also the program's data, so that its memory does not begin all zero. */
    uint32_t size = writer.size - HEADER_SIZE;
    const uint32_t header[] = {0x12721444,  writer.count, HEADER_SIZE, size,
                               HEADER_SIZE, size,         0,           64 << 10};
    memcpy(writer.file, header, sizeof header);
    return (span){writer.file, writer.size};
}

/* ---- An engine that checks what it is given ---- */

static qvm_machine machine;
static uint64_t digest;    /* of the calls that the engine has seen */
static unsigned callbacks; /* that it has made */

static bool is_in_memory(intptr_t pointer, uint64_t size) {
    uint64_t offset = (uint64_t)pointer - (uintptr_t)machine.memory.bytes;
    return offset <= machine.memory.mask && size <= (uint64_t)machine.memory.mask + 1 - offset;
}

static void check_arguments(const signature *shape, const intptr_t *arguments) {
    for (size_t i = 0; shape->arguments[i]; i++) {
        char kind = shape->arguments[i];
        if (kind == 'p' || (kind == 'n' && arguments[i])) {
            REQUIRE(is_in_memory(arguments[i], 1));
            digest += strlen((const char *)arguments[i]); /* which must end before the fence */
        } else {
            REQUIRE(arguments[i] == (int32_t)arguments[i]);
        }
    }
    for (const array_argument *array = shape->arrays; array < shape->arrays + 2; array++) {
        if (array->address && arguments[array->address - 1]) {
            intptr_t count = arguments[array->count - 1];
            REQUIRE(count >= array->least);
            REQUIRE(
                is_in_memory(arguments[array->address - 1], (uint64_t)count * array->element_size));
        }
    }
}

static void call_game(int32_t command) {
    uint32_t result = 0;
    bool passed = qvm_call(&machine, (int32_t[QVM_MAIN_ARGUMENTS]){command, 7}, &result);
    digest = digest * 31 + (passed ? result : 1);
}

static intptr_t engine(intptr_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]) {
    const signature *shape = signature_of_call((uint32_t)number);
    REQUIRE(shape);
    /* For these two, the sandbox passes a buffer of its own. */
    if (number != G_BOT_NEXT_MESSAGE && number != G_GET_EXTENSION) {
        check_arguments(shape, arguments);
    }
    if (number == G_LOCATE_GAME_DATA) {
        REQUIRE(is_in_memory(arguments[0], (uint64_t)arguments[2] * MVD_MAX_ENTITIES));
    }
    digest = digest * 31 + (uint64_t)number + (uint64_t)arguments[0] + (uint64_t)arguments[1];
    if (number == G_SEND_CONSOLE_COMMAND && callbacks++ < 40) {
        call_game(GAME_CONSOLE_COMMAND);
    }
    return number;
}

/* ---- Running a program twice ---- */

static uint64_t run(const qvm_program *program) {
    digest = callbacks = machine.jumps = 0;
    REQUIRE(qvm_start(&machine, program));
    sandbox_reset(&machine, engine);
    call_game(GAME_INIT);
    call_game(GAME_RUN_FRAME);
    return digest;
}

static void run_fused_and_not(qvm_program *program) {
    static uint8_t fused_memory[SMALL_MEMORY];
    uint64_t fused = run(program);
    memcpy(fused_memory, machine.memory.bytes, program->memory_size);
    for (uint32_t i = 0; i < program->count; i++) {
        program->code[i].handler = program->code[i].opcode;
    }
    REQUIRE(run(program) == fused);
    REQUIRE(!memcmp(fused_memory, machine.memory.bytes, program->memory_size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span input = {data, size};
    span file = size && *data == 0x44 ? input : write_program(input);
    qvm_program program;
    mvd_message reason = {""};
    if (!qvm_program_load(&program, file, &reason)) {
        REQUIRE(*reason.text);
        return 0;
    }
    /* A larger memory would only slow the fuzzer, and move the fence away from the small ones. */
    if (program.memory_size <= SMALL_MEMORY) {
        run_fused_and_not(&program);
    }
    qvm_program_free(&program);
    return 0;
}
