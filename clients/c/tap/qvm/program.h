/* Checks a QVM file, none of which is trusted, and decodes it for the interpreter.
 *
 *     header = u32:magic u32:instruction_count u32:code_offset u32:code_size
 *              u32:data_offset u32:data_size u32:literal_size u32:zeroed_size
 *
 * Integers are little-endian. The code is one opcode byte for each instruction, and then its value
 * if it has one. The data and the literals are the first bytes of memory, and the zeroed part,
 * which ends with 64 KiB for the stack, follows them. A second version of the format adds a list of
 * jump targets for compilers, which an interpreter does not need. */
#ifndef MVD_PROGRAM_H
#define MVD_PROGRAM_H

#include "log/pb.h"
#include "mvd.h"
#include "qvm/instruction.h"

#define QVM_FILE_LIMIT ((size_t)64 << 20)

/* All zero is no program. */
typedef struct qvm_program {
    /* Two more instructions follow the file's, both OP_HALT. Code that runs past its end reaches
     * the first, and the function that the host called returns to the second. */
    qvm_instruction *code;
    uint32_t count;
    span data;             /* the first bytes of memory, which lie in the file */
    uint32_t memory_size;  /* a power of two */
    uint32_t stack_bottom; /* the lowest address that a frame may have */
} qvm_program;

/* The program points into file, so keep that. A program that loads can neither overflow nor
 * underflow its operand stack within a function, and each of its branches has a valid target. */
bool qvm_program_load(qvm_program *program, span file, mvd_message *reason);
void qvm_program_free(qvm_program *program);

#endif
