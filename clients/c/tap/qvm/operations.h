/* What each opcode does. Only machine.c includes this, and inlines all of it into its handlers.
 *
 * An operation returns true if the next instruction follows, and false if it has set cpu->next. */
#ifndef MVD_OPERATIONS_H
#define MVD_OPERATIONS_H

#include <string.h>

#include "qvm/machine.h"

#ifdef __NO_INLINE__ /* as in the fuzzer, which would take far longer to build */
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SIGN_BIT 0x80000000U

/* The state of a running call, which the compiler keeps in registers. */
typedef struct registers {
    const qvm_step *next;
    const qvm_step *steps;
    uint32_t top;    /* the topmost operand */
    uint32_t *below; /* the operand below it */
    uint32_t frame;
    qvm_memory memory;
    qvm_machine *machine;
} registers;

#define OPERATION(name)                                                                            \
    INLINE bool do_##name(registers *cpu __attribute__((unused)),                                  \
                          const qvm_step *at __attribute__((unused)))

static const qvm_step halt = {.handler = 0};

INLINE bool fault(registers *cpu, const qvm_step *at, const char *what) {
    qvm_fail(cpu->machine, "instruction %u %s", (unsigned)(at - cpu->steps), what);
    cpu->next = &halt;
    return false;
}

INLINE bool push(registers *cpu, uint32_t operand) {
    *++cpu->below = cpu->top;
    cpu->top = operand;
    return true;
}

INLINE uint32_t pop(registers *cpu) {
    uint32_t operand = cpu->top;
    cpu->top = *cpu->below--;
    return operand;
}

INLINE float to_float(uint32_t bits) {
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

INLINE uint32_t to_bits(float number) {
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* ---- The operand stack and memory ---- */

/* Engines pass over the first three. */
OPERATION(UNDEF) {
    return true;
}

OPERATION(IGNORE) {
    return true;
}

OPERATION(BREAK) {
    return true;
}

OPERATION(NONE) {
    return true;
}

OPERATION(PUSH) {
    return push(cpu, 0);
}

OPERATION(POP) {
    pop(cpu);
    return true;
}

OPERATION(CONST) {
    return push(cpu, at->value);
}

OPERATION(LOCAL) {
    return push(cpu, cpu->frame + at->value);
}

#define LOAD_AND_STORE(size, type)                                                                 \
    OPERATION(LOAD##size) {                                                                        \
        type loaded;                                                                               \
        memcpy(&loaded, qvm_memory_at(&cpu->memory, cpu->top), size);                              \
        cpu->top = loaded;                                                                         \
        return true;                                                                               \
    }                                                                                              \
    OPERATION(STORE##size) {                                                                       \
        type stored = (type)pop(cpu);                                                              \
        memcpy(qvm_memory_at(&cpu->memory, pop(cpu)), &stored, size);                              \
        return true;                                                                               \
    }

LOAD_AND_STORE(1, uint8_t)
LOAD_AND_STORE(2, uint16_t)
LOAD_AND_STORE(4, uint32_t)

OPERATION(ARG) {
    uint32_t argument = pop(cpu);
    memcpy(qvm_memory_at(&cpu->memory, cpu->frame + at->value), &argument, sizeof argument);
    return true;
}

OPERATION(BLOCK_COPY) {
    uint32_t from = pop(cpu);
    qvm_memory_copy(&cpu->machine->memory, pop(cpu), from, at->value);
    return true;
}

/* ---- Arithmetic ---- */

/* In these expressions b is the topmost operand, and a the one below it. */
#define UNARY(name, expression)                                                                    \
    OPERATION(name) {                                                                              \
        uint32_t b = cpu->top;                                                                     \
        cpu->top = (uint32_t)(expression);                                                         \
        return true;                                                                               \
    }

#define BINARY(name, expression)                                                                   \
    OPERATION(name) {                                                                              \
        uint32_t b = pop(cpu);                                                                     \
        uint32_t a = cpu->top;                                                                     \
        cpu->top = (uint32_t)(expression);                                                         \
        return true;                                                                               \
    }

#define DIVISION(name, expression)                                                                 \
    BINARY(unchecked_##name, expression)                                                           \
    OPERATION(name) {                                                                              \
        return UNLIKELY(!cpu->top) ? fault(cpu, at, "divides by zero")                             \
                                   : do_unchecked_##name(cpu, at);                                 \
    }

/* A float that no integer can hold gives the lowest integer, as on x86. */
INLINE uint32_t truncated(float number) {
    return number >= -0x1p31F && number < 0x1p31F ? (uint32_t)(int32_t)number : SIGN_BIT;
}

INLINE uint32_t negated(const registers *cpu, uint32_t bits) {
    bool is_zero_or_nan = !(to_float(bits) < 0 || to_float(bits) > 0);
    if (UNLIKELY(is_zero_or_nan) && cpu->machine->dialect.negates_by_subtracting) {
        return bits == SIGN_BIT ? 0 : bits;
    }
    return bits ^ SIGN_BIT;
}

UNARY(SEX8, (int32_t)(b << 24) >> 24)
UNARY(SEX16, (int32_t)(b << 16) >> 16)
UNARY(NEGI, -b)
UNARY(BCOM, ~b)
UNARY(NEGF, negated(cpu, b))
UNARY(CVIF, to_bits((float)(int32_t)b))
UNARY(CVFI, truncated(to_float(b)))
BINARY(ADD, a + b)
BINARY(SUB, a - b)
BINARY(MULI, (a * b))
BINARY(MULU, (a * b))
BINARY(BAND, (a & b))
BINARY(BOR, a | b)
BINARY(BXOR, a ^ b)
BINARY(LSH, a << (b & 31))
BINARY(RSHI, (int32_t)a >> (b & 31))
BINARY(RSHU, a >> (b & 31))
BINARY(ADDF, to_bits(to_float(a) + to_float(b)))
BINARY(SUBF, to_bits(to_float(a) - to_float(b)))
BINARY(MULF, to_bits(to_float(a) * to_float(b)))
BINARY(DIVF, to_bits(to_float(a) / to_float(b)))
/* Dividing the lowest integer by -1 would trap, so that divisor is taken apart. */
DIVISION(DIVI, b == UINT32_MAX ? -a : (uint32_t)((int32_t)a / (int32_t)b))
DIVISION(MODI, b == UINT32_MAX ? 0 : (int32_t)a % (int32_t)b)
DIVISION(DIVU, a / b)
DIVISION(MODU, a % b)

/* ---- Jumps and calls ---- */

INLINE bool go_to(registers *cpu, uint32_t index) {
    cpu->next = &cpu->steps[index];
#ifdef QVM_JUMP_BUDGET
    if (++cpu->machine->jumps > QVM_JUMP_BUDGET) {
        return fault(cpu, cpu->next, "is past the fuzzer's budget");
    }
#endif
    return false;
}

#define BRANCH(name, condition)                                                                    \
    OPERATION(name) {                                                                              \
        uint32_t b = pop(cpu);                                                                     \
        uint32_t a = pop(cpu);                                                                     \
        return (condition) ? go_to(cpu, at->value) : true;                                         \
    }

#define FLOAT_BRANCH(name, comparison)                                                             \
    BRANCH(name, UNLIKELY(__builtin_isunordered(to_float(a), to_float(b)))                         \
                     ? cpu->machine->dialect.jumps_on_nan >> OP_##name & 1                         \
                     : to_float(a) comparison to_float(b))

BRANCH(EQ, a == b)
BRANCH(NE, a != b)
BRANCH(LTI, (int32_t)a < (int32_t)b)
BRANCH(LEI, (int32_t)a <= (int32_t)b)
BRANCH(GTI, (int32_t)a > (int32_t)b)
BRANCH(GEI, (int32_t)a >= (int32_t)b)
BRANCH(LTU, a < b)
BRANCH(LEU, a <= b)
BRANCH(GTU, a > b)
BRANCH(GEU, a >= b)
FLOAT_BRANCH(EQF, ==)
FLOAT_BRANCH(NEF, !=)
FLOAT_BRANCH(LTF, <)
FLOAT_BRANCH(LEF, <=)
FLOAT_BRANCH(GTF, >)
FLOAT_BRANCH(GEF, >=)

OPERATION(JUMP) {
    uint32_t target = pop(cpu);
    const qvm_program *program = &cpu->machine->program;
    if (UNLIKELY(target >= program->count)) {
        return fault(cpu, at, "jumps outside the code");
    }
    if (UNLIKELY(program->code[target].depth != program->code[at - cpu->steps].depth - 1)) {
        return fault(cpu, at, "jumps to code that expects another number of operands");
    }
    return go_to(cpu, target);
}

OPERATION(ENTER) {
    const qvm_machine *machine = cpu->machine;
    cpu->frame -= at->value;
    /* The loader has checked that no function needs more than QVM_DEPTH_LIMIT operands. */
    if (UNLIKELY((int32_t)cpu->frame < (int32_t)machine->program.stack_bottom ||
                 cpu->below >= &machine->operands[QVM_OPERAND_LIMIT - 2 * QVM_DEPTH_LIMIT])) {
        return fault(cpu, at, "overflows the stack");
    }
    return true;
}

/* The function's one operand is its result, and the return address lies below that. */
OPERATION(LEAVE) {
    cpu->frame += at->value;
    cpu->next = &cpu->steps[*cpu->below--];
    return false;
}

INLINE bool call_system(registers *cpu, const qvm_step *at) {
    qvm_machine *machine = cpu->machine;
    unsigned starts = machine->starts;
    machine->frame = cpu->frame;
    machine->last_operand = cpu->below;
    cpu->top = machine->system_call(machine, ~cpu->top, cpu->frame + 8);
    /* After a new start, the code that was running may be gone. */
    cpu->next = UNLIKELY(machine->failed || machine->starts != starts) ? &halt : at + 1;
    return false;
}

/* A negative target is a system call. Otherwise the return address takes the target's place. */
OPERATION(CALL) {
    uint32_t target = cpu->top;
    if (target & SIGN_BIT) {
        return call_system(cpu, at);
    }
    const qvm_program *program = &cpu->machine->program;
    if (UNLIKELY(target >= program->count || program->code[target].opcode != OP_ENTER)) {
        return fault(cpu, at, "calls something that is not a function");
    }
    cpu->top = (uint32_t)(at + 1 - cpu->steps);
    return do_ENTER(cpu, &cpu->steps[target]) && go_to(cpu, target + 1);
}

#endif
