/* The interpreter spends most of its time going from one instruction to the next. It therefore has
 * a handler for each of the commonest sequences of opcodes, which runs the whole sequence at once.
 *
 * The instructions of a sequence stay in place, so a jump into the middle of one needs no care. A
 * handler is generated from the code of its single instructions, so any sequence may be listed, as
 * long as JUMP, CALL and LEAVE come only last. */
#ifndef MVD_FUSION_H
#define MVD_FUSION_H

#include "qvm/instruction.h"

#define FUSION_LENGTH_LIMIT 6

/* Calls a macro with exactly FUSION_LENGTH_LIMIT opcode names, padding the sequence with NONE. */
#define FUSION_PADDED(macro, ...)                                                                  \
    FUSION_FIRST_SIX(macro, __VA_ARGS__, NONE, NONE, NONE, NONE, NONE, NONE)
#define FUSION_FIRST_SIX(macro, a, b, c, d, e, f, ...) macro(a, b, c, d, e, f)

/* The handler of the first sequence. The others follow in order. */
#define FIRST_FUSED_HANDLER (OP_HALT + 1)

/* These were chosen by counting the instructions that OpenArena and baseq3a run with eight bots,
 * and then adding, one by one, the sequence that saved the most dispatches. With them, a dispatch
 * runs 3.6 instructions on average. */
#define FUSIONS(X)                                                                                 \
    X(ADD, LOAD4, LOCAL, LOAD4, SUBF, STORE4)                                                      \
    X(ARG, CONST, ARG, CONST, ARG, CONST)                                                          \
    X(ARG, CONST, ARG, CONST, CALL)                                                                \
    X(ARG, CONST, CALL)                                                                            \
    X(ARG, LOCAL, CONST, CALL)                                                                     \
    X(CONST, ADD, ADD, LOAD4)                                                                      \
    X(CONST, ADD, LOAD4)                                                                           \
    X(CONST, ADD, STORE4)                                                                          \
    X(CONST, JUMP)                                                                                 \
    X(CONST, LEAVE)                                                                                \
    X(CONST, LOAD4)                                                                                \
    X(CONST, LOAD4, CONST)                                                                         \
    X(CONST, LOAD4, CONST, ADD)                                                                    \
    X(CONST, LOAD4, CONST, EQ)                                                                     \
    X(CONST, LOAD4, LOAD4, CONST, ADD)                                                             \
    X(CONST, LOAD4, LOCAL, LOAD4, NE)                                                              \
    X(CONST, LOAD4, MULF)                                                                          \
    X(CONST, LOCAL, LOAD4)                                                                         \
    X(CONST, LOCAL, LOAD4, MULI, CONST, ADD)                                                       \
    X(CONST, NE)                                                                                   \
    X(CONST, STORE4)                                                                               \
    X(LOAD1, SEX8)                                                                                 \
    X(LOAD1, STORE1)                                                                               \
    X(LOAD4, CONST)                                                                                \
    X(LOAD4, CONST, BAND, CONST, EQ)                                                               \
    X(LOAD4, CONST, BAND, STORE4)                                                                  \
    X(LOAD4, CONST, EQ)                                                                            \
    X(LOAD4, CONST, NE)                                                                            \
    X(LOAD4, CVFI, CVIF, STORE4)                                                                   \
    X(LOAD4, LOCAL, LOAD4)                                                                         \
    X(LOAD4, LOCAL, LOAD4, MULF, STORE4)                                                           \
    X(LOAD4, LOCAL, LOAD4, NE)                                                                     \
    X(LOAD4, SUB, CONST, LEI)                                                                      \
    X(LOCAL, ARG)                                                                                  \
    X(LOCAL, CONST)                                                                                \
    X(LOCAL, CONST, LOAD4)                                                                         \
    X(LOCAL, CONST, STORE4)                                                                        \
    X(LOCAL, LOAD4)                                                                                \
    X(LOCAL, LOAD4, ARG)                                                                           \
    X(LOCAL, LOAD4, ARG, CONST, CALL)                                                              \
    X(LOCAL, LOAD4, ARG, LOCAL)                                                                    \
    X(LOCAL, LOAD4, ARG, LOCAL, LOAD4)                                                             \
    X(LOCAL, LOAD4, CONST)                                                                         \
    X(LOCAL, LOAD4, CONST, ADD)                                                                    \
    X(LOCAL, LOAD4, CONST, ADD, ADD, STORE4)                                                       \
    X(LOCAL, LOAD4, CONST, ADD, BLOCK_COPY, LOCAL)                                                 \
    X(LOCAL, LOAD4, CONST, ADD, CONST, STORE4)                                                     \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4)                                                             \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, ARG)                                                        \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, CONST)                                                      \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, STORE4)                                                     \
    X(LOCAL, LOAD4, CONST, ADD, LOCAL, LOAD4)                                                      \
    X(LOCAL, LOAD4, CONST, EQ)                                                                     \
    X(LOCAL, LOAD4, CONST, LOAD4, LTI)                                                             \
    X(LOCAL, LOAD4, CONST, LSH)                                                                    \
    X(LOCAL, LOAD4, CONST, LSH, LOCAL, LOAD4)                                                      \
    X(LOCAL, LOAD4, CONST, LTI)                                                                    \
    X(LOCAL, LOAD4, CONST, NE)                                                                     \
    X(LOCAL, LOAD4, CONST, STORE1)                                                                 \
    X(LOCAL, LOAD4, EQ)                                                                            \
    X(LOCAL, LOAD4, LEAVE)                                                                         \
    X(LOCAL, LOAD4, LOAD1, SEX8, CONST, NE)                                                        \
    X(LOCAL, LOAD4, LOAD4)                                                                         \
    X(LOCAL, LOAD4, LOAD4, CONST, ADD, LOAD4)                                                      \
    X(LOCAL, LOAD4, LOCAL, LOAD4)                                                                  \
    X(LOCAL, LOAD4, LOCAL, LOAD4, ADD)                                                             \
    X(LOCAL, LOAD4, LOCAL, LOAD4, ADD, LOAD4)                                                      \
    X(LOCAL, LOAD4, LOCAL, LOAD4, EQ)                                                              \
    X(LOCAL, LOAD4, LOCAL, LOAD4, MULF, ADDF)                                                      \
    X(LOCAL, LOCAL, LOAD4)                                                                         \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, LOAD4)                                                      \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, STORE4)                                                     \
    X(LOCAL, LOCAL, LOAD4, CONST, LSH)                                                             \
    X(LOCAL, LOCAL, LOAD4, CONST, SUB, STORE4)                                                     \
    X(LOCAL, LOCAL, LOAD4, LOAD1, SEX8)                                                            \
    X(LOCAL, LOCAL, LOAD4, LOAD4, STORE4, LOCAL)                                                   \
    X(LOCAL, LOCAL, LOAD4, STORE4)                                                                 \
    X(LOCAL, LOCAL, LOAD4, STORE4, LOCAL, CONST)                                                   \
    X(LSH, LOCAL, LOAD4, CONST, ADD, ADD)                                                          \
    X(MULF, ADDF)                                                                                  \
    X(MULF, CVFI, CONST, BAND, CVIF, MULF)                                                         \
    X(POP, CONST)                                                                                  \
    X(POP, CONST, JUMP)                                                                            \
    X(POP, CONST, LEAVE)                                                                           \
    X(POP, LOCAL, LOAD4, ARG, LOCAL)                                                               \
    X(POP, LOCAL, LOAD4, CONST, ADD, LEAVE)                                                        \
    X(PUSH, LEAVE)                                                                                 \
    X(STORE4, LOCAL)                                                                               \
    X(STORE4, LOCAL, CONST, STORE4)                                                                \
    X(STORE4, LOCAL, LOAD4)                                                                        \
    X(STORE4, LOCAL, LOAD4, CONST)                                                                 \
    X(STORE4, LOCAL, LOAD4, CONST, ADD)                                                            \
    X(STORE4, LOCAL, LOAD4, CONST, EQ)                                                             \
    X(STORE4, LOCAL, LOAD4, CONST, NE)                                                             \
    X(STORE4, LOCAL, LOAD4, LEAVE)                                                                 \
    X(STORE4, LOCAL, LOAD4, LOCAL, LOAD4)                                                          \
    X(STORE4, LOCAL, LOAD4, LOCAL, LOAD4, ADD)                                                     \
    X(STORE4, LOCAL, LOCAL, LOAD4)                                                                 \
    X(STORE4, LOCAL, LOCAL, LOAD4, LOCAL, LOAD4)                                                   \
    X(STORE4, LOCAL, LOCAL, LOAD4, STORE4, LOCAL)

/* Sets each instruction's handler, so that straight code runs in the fewest dispatches. */
void fuse_instructions(qvm_instruction *code, uint32_t count);

#endif
