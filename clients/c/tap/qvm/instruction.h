/* The instructions of a QVM. The machine has a stack of 32-bit operands, and one memory that holds
 * the program's data and, at its top, the frames of its functions. */
#ifndef MVD_INSTRUCTION_H
#define MVD_INSTRUCTION_H

#include <stdint.h>

/* Each opcode in the order of its number: its name, the bytes of the value that follows it in a
 * file, and how many operands it pops and pushes. */
/* clang-format off */
#define QVM_OPCODES(X)                                                                             \
    X(UNDEF, 0, 0, 0)  X(IGNORE, 0, 0, 0) X(BREAK, 0, 0, 0)                                        \
    X(ENTER, 4, 0, 0)  X(LEAVE, 4, 1, 0)  X(CALL, 0, 1, 1)                                         \
    X(PUSH, 0, 0, 1)   X(POP, 0, 1, 0)    X(CONST, 4, 0, 1)  X(LOCAL, 4, 0, 1)  X(JUMP, 0, 1, 0)   \
    X(EQ, 4, 2, 0)     X(NE, 4, 2, 0)                                                              \
    X(LTI, 4, 2, 0)    X(LEI, 4, 2, 0)    X(GTI, 4, 2, 0)    X(GEI, 4, 2, 0)                       \
    X(LTU, 4, 2, 0)    X(LEU, 4, 2, 0)    X(GTU, 4, 2, 0)    X(GEU, 4, 2, 0)                       \
    X(EQF, 4, 2, 0)    X(NEF, 4, 2, 0)                                                             \
    X(LTF, 4, 2, 0)    X(LEF, 4, 2, 0)    X(GTF, 4, 2, 0)    X(GEF, 4, 2, 0)                       \
    X(LOAD1, 0, 1, 1)  X(LOAD2, 0, 1, 1)  X(LOAD4, 0, 1, 1)                                        \
    X(STORE1, 0, 2, 0) X(STORE2, 0, 2, 0) X(STORE4, 0, 2, 0)                                       \
    X(ARG, 1, 1, 0)    X(BLOCK_COPY, 4, 2, 0)                                                      \
    X(SEX8, 0, 1, 1)   X(SEX16, 0, 1, 1)  X(NEGI, 0, 1, 1)   X(ADD, 0, 2, 1)    X(SUB, 0, 2, 1)    \
    X(DIVI, 0, 2, 1)   X(DIVU, 0, 2, 1)   X(MODI, 0, 2, 1)   X(MODU, 0, 2, 1)                      \
    X(MULI, 0, 2, 1)   X(MULU, 0, 2, 1)                                                            \
    X(BAND, 0, 2, 1)   X(BOR, 0, 2, 1)    X(BXOR, 0, 2, 1)   X(BCOM, 0, 1, 1)                      \
    X(LSH, 0, 2, 1)    X(RSHI, 0, 2, 1)   X(RSHU, 0, 2, 1)                                         \
    X(NEGF, 0, 1, 1)   X(ADDF, 0, 2, 1)   X(SUBF, 0, 2, 1)   X(DIVF, 0, 2, 1)   X(MULF, 0, 2, 1)   \
    X(CVIF, 0, 1, 1)   X(CVFI, 0, 1, 1)

#define QVM_OPCODE_NAME(name, value_size, pops, pushes) OP_##name,
enum {
    QVM_OPCODES(QVM_OPCODE_NAME)
    OPCODE_COUNT,
    /* No file holds these two. */
    OP_HALT = OPCODE_COUNT, /* leaves the interpreter */
    OP_NONE                 /* pads a sequence of opcodes */
};
/* clang-format on */

typedef struct qvm_opcode {
    uint8_t value_size;
    uint8_t pops;
    uint8_t pushes;
} qvm_opcode;

#define QVM_OPCODE_SHAPE(name, value_size, pops, pushes) {value_size, pops, pushes},
static const qvm_opcode qvm_opcodes[OPCODE_COUNT] = {QVM_OPCODES(QVM_OPCODE_SHAPE)};

/* These pop two operands, and jump to the instruction that their value names if a test holds. */
#define QVM_IS_BRANCH(opcode) ((opcode) >= OP_EQ && (opcode) <= OP_GEF)

/* The most operands that one function may have on the stack. */
#define QVM_DEPTH_LIMIT 254

/* A decoded instruction. Jumps and calls name an instruction by its index. */
typedef struct qvm_instruction {
    uint16_t handler; /* the opcode, or a fused sequence that begins here */
    uint8_t opcode;
    uint8_t depth; /* the operands that the running function has on the stack before this */
    uint32_t value;
} qvm_instruction;

#endif
