#include "qvm/machine.h"

#include <stdlib.h>

#include "os/text.h"
#include "qvm/fusion.h"
#include "qvm/operations.h"

/* Each level also takes some of the engine's own stack. Games use two or three. */
#define NESTING_LIMIT 32

void qvm_fail(qvm_machine *machine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    message_set_list(&machine->fault, format, arguments);
    va_end(arguments);
    machine->failed = true;
}

/* Each handler ends with a jump of its own to the next, which processors predict far better than
 * the one jump of a switch. That needs the addresses of labels, an extension of GCC and Clang. */
#pragma GCC diagnostic ignored "-Wpedantic"

#define LABEL(a, b, c, d, e, f, g, h, i, j)                                                        \
    run_##a##_##b##_##c##_##d##_##e##_##f##_##g##_##h##_##i##_##j
#define DISTANCE(...) (int32_t)((const char *)&&LABEL(__VA_ARGS__) - (const char *)&&halted),
#define DISPATCH goto *((const char *)&&halted + cpu.next->handler)
#define THEN(name) (OP_##name == OP_NONE || do_##name(&cpu, ++at))
#define HANDLER(a, b, c, d, e, f, g, h, i, j)                                                      \
    LABEL(a, b, c, d, e, f, g, h, i, j) : at = cpu.next;                                           \
    if (do_##a(&cpu, at) && THEN(b) && THEN(c) && THEN(d) && THEN(e) && THEN(f) && THEN(g) &&      \
        THEN(h) && THEN(i) && THEN(j)) {                                                           \
        cpu.next = at + 1;                                                                         \
        DISPATCH;                                                                                  \
    }                                                                                              \
    DISPATCH;

#define FUSED_DISTANCE(...) FUSION_PADDED(DISTANCE, __VA_ARGS__)
#define FUSED_HANDLER(...) FUSION_PADDED(HANDLER, __VA_ARGS__)
#define SINGLE_DISTANCE(name, value_size, pops, pushes) FUSED_DISTANCE(name)
#define SINGLE_HANDLER(name, value_size, pops, pushes) FUSED_HANDLER(name)

static const int32_t *handler_distances; /* by the handler's number */

/* Runs the first function in the machine's frame, and returns the OP_HALT at which it stopped. With
 * no machine it only sets handler_distances, since its labels cannot be named outside it. */
/* NOLINTNEXTLINE(readability-function-size): the macros make every handler a part of it */
static const qvm_step *run(qvm_machine *machine, uint32_t *result) {
    /* clang-format off */
    static const int32_t distances[] = {
        QVM_OPCODES(SINGLE_DISTANCE)
        0,
        FUSIONS(FUSED_DISTANCE)
    };
    /* clang-format on */
    if (!machine) {
        handler_distances = distances;
        return NULL;
    }
    registers cpu = {
        .next = machine->steps,
        .steps = machine->steps,
        .top = machine->program.count + 1, /* the return address */
        .below = machine->last_operand,
        .frame = machine->frame,
        .memory = machine->memory,
        .machine = machine,
    };
    const qvm_step *at;
    DISPATCH;
    QVM_OPCODES(SINGLE_HANDLER)
    FUSIONS(FUSED_HANDLER)
halted:
    *result = cpu.top;
    return cpu.next;
}

bool qvm_start(qvm_machine *machine, const qvm_program *program) {
    size_t count = (size_t)program->count + 2;
    machine->starts++;
    free(machine->steps);
    machine->steps = calloc(count, sizeof *machine->steps);
    if (!machine->steps) {
        return false;
    }
    run(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        const qvm_instruction *instruction = &program->code[i];
        machine->steps[i] = (qvm_step){handler_distances[instruction->handler], instruction->value};
    }
    machine->program = *program;
    machine->nesting = 0;
    machine->frame = program->memory_size;
    machine->last_operand = machine->operands;
    return qvm_memory_reset(&machine->memory, program->memory_size, program->data);
}

bool qvm_call(qvm_machine *machine, const int32_t arguments[QVM_MAIN_ARGUMENTS], uint32_t *result) {
    const size_t size = QVM_MAIN_ARGUMENTS * sizeof *arguments;
    unsigned starts = machine->starts;
    uint32_t frame = machine->frame;
    uint32_t *last_operand = machine->last_operand;
    machine->failed = false;
    if (machine->nesting == NESTING_LIMIT) {
        qvm_fail(machine, "it and the engine call each other more than %d deep", NESTING_LIMIT);
        return false;
    }
    /* A caller's frame has two words that belong to the machine, and then the arguments. */
    machine->frame -= 8 + (uint32_t)size;
    memcpy(qvm_memory_at(&machine->memory, machine->frame + 8), arguments, size);
    machine->nesting++;
    const qvm_step *end = run(machine, result);
    if (machine->starts != starts) {
        *result = 0;
        return true;
    }
    machine->nesting--;
    machine->frame = frame;
    machine->last_operand = last_operand;
    if (end == &machine->steps[machine->program.count]) {
        qvm_fail(machine, "it runs past the end of its code");
    }
    return !machine->failed;
}
