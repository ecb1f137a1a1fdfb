#include "qvm/program.h"

#include <stdlib.h>
#include <string.h>

#include "os/text.h"
#include "qvm/fusion.h"

#define FIRST_MAGIC 0x12721444U
#define SECOND_MAGIC 0x12721445U
#define MEMORY_LIMIT (UINT64_C(1) << 30)
#define STACK_SIZE (64U << 10)
/* Some mods use more stack than they reserve, and engines let them. */
#define EXTRA_STACK_SIZE (32U << 10)
#define UNKNOWN_DEPTH (QVM_DEPTH_LIMIT + 1)

typedef struct header {
    uint32_t magic;
    uint32_t instruction_count;
    uint32_t code_offset;
    uint32_t code_size;
    uint32_t data_offset;
    uint32_t data_size;
    uint32_t literal_size;
    uint32_t zeroed_size;
} header;

static uint64_t declared_memory(const header *head) {
    return (uint64_t)head->data_size + head->literal_size + head->zeroed_size;
}

static const char *read_header(span file, header *head) {
    if (file.size < sizeof *head) {
        return "it is too short to be a QVM";
    }
    memcpy(head, file.data, sizeof *head);
    if (head->magic != FIRST_MAGIC && head->magic != SECOND_MAGIC) {
        return "it is not a QVM";
    }
    if ((uint64_t)head->code_offset + head->code_size > file.size ||
        (uint64_t)head->data_offset + head->data_size + head->literal_size > file.size) {
        return "it is cut off, or its header is damaged";
    }
    if (!head->instruction_count || head->instruction_count > head->code_size) {
        return "its count of instructions does not fit its code";
    }
    if (declared_memory(head) + EXTRA_STACK_SIZE > MEMORY_LIMIT) {
        return "it asks for more than 1 GiB of memory";
    }
    return NULL;
}

static void lay_out_memory(qvm_program *program, span file, const header *head) {
    uint32_t declared = (uint32_t)declared_memory(head);
    program->data = (span){file.data + head->data_offset, head->data_size + head->literal_size};
    program->stack_bottom = declared > STACK_SIZE ? declared - STACK_SIZE : 0;
    program->memory_size = 1;
    while (program->memory_size < declared + EXTRA_STACK_SIZE) {
        program->memory_size *= 2;
    }
}

static bool refuse(mvd_message *reason, uint32_t index, const char *what) {
    message_set(reason, "instruction %u %s", index, what);
    return false;
}

static bool decode(qvm_program *program, span bytes, mvd_message *reason) {
    size_t at = 0;
    for (uint32_t i = 0; i < program->count; i++) {
        if (at == bytes.size) {
            return refuse(reason, i, "lies past the end of the code");
        }
        uint8_t opcode = bytes.data[at++];
        if (opcode >= OPCODE_COUNT) {
            message_set(reason, "instruction %u has the unknown opcode %u", i, opcode);
            return false;
        }
        size_t value_size = qvm_opcodes[opcode].value_size;
        if (value_size > bytes.size - at) {
            return refuse(reason, i, "lies past the end of the code");
        }
        program->code[i] = (qvm_instruction){.opcode = opcode, .depth = UNKNOWN_DEPTH};
        memcpy(&program->code[i].value, bytes.data + at, value_size);
        at += value_size;
    }
    program->code[program->count] = program->code[program->count + 1] =
        (qvm_instruction){.handler = OP_HALT, .opcode = OP_HALT};
    return true;
}

/* Notes one way to reach an instruction. Every way must leave the same number of operands. */
static bool reach(qvm_instruction *target, unsigned depth) {
    if (target->depth == UNKNOWN_DEPTH) {
        target->depth = (uint8_t)depth;
    }
    return target->depth == depth;
}

/* Passes an instruction's depth on to those that can follow it. Returns NULL, or what is wrong. */
static const char *follow(qvm_program *program, uint32_t index) {
    qvm_instruction *at = &program->code[index];
    qvm_opcode shape = qvm_opcodes[at->opcode];
    if (at->depth == UNKNOWN_DEPTH) {
        at->depth = 0; /* only a call, a computed jump or a backward one can reach it */
    }
    if (at->depth < shape.pops) {
        return "takes an operand from an empty stack";
    }
    unsigned depth = (unsigned)at->depth - shape.pops + shape.pushes;
    if (depth > QVM_DEPTH_LIMIT) {
        return "overflows the operand stack";
    }
    if ((at->opcode == OP_ENTER || at->opcode == OP_LEAVE) && depth) {
        return "begins or ends a function with operands left on the stack";
    }
    if (QVM_IS_BRANCH(at->opcode) && at->value >= program->count) {
        return "jumps outside the code";
    }
    if (QVM_IS_BRANCH(at->opcode) && !reach(&program->code[at->value], depth)) {
        return "jumps to code that expects another number of operands";
    }
    if (at->opcode == OP_JUMP && index && at[-1].opcode == OP_CONST &&
        at[-1].value < program->count) {
        reach(&program->code[at[-1].value], depth); /* the interpreter checks every JUMP */
    }
    bool goes_on = at->opcode != OP_JUMP && at->opcode != OP_LEAVE && index + 1 < program->count;
    return goes_on && !reach(at + 1, depth)
               ? "leads to code that expects another number of operands"
               : NULL;
}

static bool verify(qvm_program *program, mvd_message *reason) {
    if (program->code[0].opcode != OP_ENTER) {
        return refuse(reason, 0, "does not begin a function");
    }
    for (uint32_t i = 0; i < program->count; i++) {
        const char *fault = follow(program, i);
        if (fault) {
            return refuse(reason, i, fault);
        }
    }
    return true;
}

bool qvm_program_load(qvm_program *program, span file, mvd_message *reason) {
    header head;
    const char *fault = read_header(file, &head);
    *program = (qvm_program){0};
    if (fault) {
        message_set(reason, "%s", fault);
        return false;
    }
    lay_out_memory(program, file, &head);
    program->count = head.instruction_count;
    program->code = calloc((size_t)program->count + 2, sizeof *program->code);
    if (!program->code) {
        message_set(reason, "there is not enough memory for its code");
    } else if (decode(program, (span){file.data + head.code_offset, head.code_size}, reason) &&
               verify(program, reason)) {
        fuse_instructions(program->code, program->count);
        return true;
    }
    qvm_program_free(program);
    return false;
}

void qvm_program_free(qvm_program *program) {
    free(program->code);
    *program = (qvm_program){0};
}
