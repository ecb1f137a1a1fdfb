/* The interpreter spends most of its time going from one instruction to the next. It therefore has
 * a handler for each of the commonest sequences of opcodes, which runs the whole sequence at once.
 *
 * The instructions of a sequence stay in place, so a jump into the middle of one needs no care. A
 * handler is generated from the code of its single instructions, so any sequence may be listed, as
 * long as JUMP, CALL and LEAVE come only last. */
#ifndef MVD_FUSION_H
#define MVD_FUSION_H

#include "qvm/instruction.h"

#define FUSION_LENGTH_LIMIT 10

/* Calls a macro with exactly FUSION_LENGTH_LIMIT opcode names, padding the sequence with NONE. */
#define FUSION_PADDED(macro, ...)                                                                  \
    FUSION_FIRST_TEN(macro, __VA_ARGS__, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE)
#define FUSION_FIRST_TEN(macro, a, b, c, d, e, f, g, h, i, j, ...)                                 \
    macro(a, b, c, d, e, f, g, h, i, j)

/* Makes one row of an array of sequences. OP_NONE ends each. */
#define FUSION_ROW(...) FUSION_PADDED(FUSION_OPCODES, __VA_ARGS__)
#define FUSION_OPCODES(a, b, c, d, e, f, g, h, i, j)                                               \
    {OP_##a, OP_##b, OP_##c, OP_##d, OP_##e, OP_##f, OP_##g, OP_##h, OP_##i, OP_##j, OP_NONE},

/* The handler of the first sequence. The others follow in order. */
#define FIRST_FUSED_HANDLER (OP_HALT + 1)

/* These were chosen by counting the instructions that OpenArena and baseq3a run with eight bots,
 * and then adding, one by one, the sequence that saved the most dispatches. With them, a dispatch
 * runs 4.7 instructions on average. */
#define FUSIONS(X)                                                                                 \
    X(ADD, LOAD4)                                                                                  \
    X(ADDF, STORE4)                                                                                \
    X(ARG, CONST, ARG, CONST)                                                                      \
    X(ARG, CONST, ARG, CONST, CALL)                                                                \
    X(ARG, CONST, CALL)                                                                            \
    X(ARG, LOCAL, CONST, CALL)                                                                     \
    X(CONST, ADD)                                                                                  \
    X(CONST, ADD, CONST, STORE4, CONST, LOAD4, CONST, ADD, CONST, STORE4)                          \
    X(CONST, ADD, LOAD4, MULF, CONST, DIVF, CVFI, CONST, BAND)                                     \
    X(CONST, ADD, STORE4, LOCAL, LOAD4, LOCAL, LOAD4, LOAD4, CVFI, CVIF)                           \
    X(CONST, JUMP)                                                                                 \
    X(CONST, LEAVE)                                                                                \
    X(CONST, LOAD4)                                                                                \
    X(CONST, LOAD4, CONST)                                                                         \
    X(CONST, LOAD4, CONST, ADD)                                                                    \
    X(CONST, LOAD4, CONST, ADD, LOAD1, SEX8, CONST, GEI)                                           \
    X(CONST, LOAD4, CONST, EQ)                                                                     \
    X(CONST, LOAD4, LOAD4, CONST, ADD)                                                             \
    X(CONST, LOAD4, LOAD4, CONST, ADD, LOAD4, CONST)                                               \
    X(CONST, LOAD4, LOAD4, CONST, ADD, LOAD4, CONST, NE)                                           \
    X(CONST, LOAD4, LOCAL, LOAD4, CONST, ADD, LOAD4, SUB, CONST, LEI)                              \
    X(CONST, LOAD4, LOCAL, LOAD4, NE, CONST, LOAD4, LOCAL, LOAD4, NE)                              \
    X(CONST, LOAD4, MULF)                                                                          \
    X(CONST, LOAD4, MULF, CONST, LOAD4, MULF)                                                      \
    X(CONST, LOAD4, MULF, LOCAL, LOAD4, CONST, LOAD4, MULF, CONST, LOAD4)                          \
    X(CONST, LOCAL, LOAD2, SEX16, CVIF, MULF, STORE4)                                              \
    X(CONST, LOCAL, LOAD4)                                                                         \
    X(CONST, LOCAL, LOAD4, LOCAL, LOAD4, CONST, ADD, ADD, LOAD4, CVIF)                             \
    X(CONST, LOCAL, LOAD4, MULF, CVFI, CONST, BAND, CVIF, MULF, STORE4)                            \
    X(CONST, LOCAL, LOAD4, MULI)                                                                   \
    X(CONST, LSH, LOCAL, LOAD4, CONST, ADD, LOAD4, CONST, ADD, ADD)                                \
    X(CONST, NE)                                                                                   \
    X(CONST, STORE4)                                                                               \
    X(EQ, LOCAL, LOAD4, CONST, ADD, LOAD4, LOCAL, LOAD4, NE)                                       \
    X(LOAD1, SEX8)                                                                                 \
    X(LOAD1, STORE1, LOCAL, LOCAL, LOAD1, STORE1, LOCAL, LOAD1, SEX8, CONST)                       \
    X(LOAD4, CONST)                                                                                \
    X(LOAD4, CONST, BAND, CONST, EQ)                                                               \
    X(LOAD4, CONST, EQ)                                                                            \
    X(LOAD4, CONST, LOAD4)                                                                         \
    X(LOAD4, CONST, LOCAL, LOAD4, MULI, CONST, ADD, LOAD4, NE)                                     \
    X(LOAD4, LOCAL, LOAD4)                                                                         \
    X(LOAD4, LOCAL, LOAD4, CONST, ADD, LOAD4, GEI)                                                 \
    X(LOAD4, LOCAL, LOAD4, MULF, STORE4)                                                           \
    X(LOAD4, STORE4, LOCAL, LOCAL, LOAD4, CONST, ADD, LOAD4, STORE4, LOCAL)                        \
    X(LOCAL, ARG)                                                                                  \
    X(LOCAL, ARG, LOCAL, CONST, CALL)                                                              \
    X(LOCAL, CONST)                                                                                \
    X(LOCAL, CONST, LOAD4, LOAD4, CONST, ADD)                                                      \
    X(LOCAL, CONST, LOAD4, LOAD4, CONST, ADD, LOAD4, STORE4, LOCAL)                                \
    X(LOCAL, CONST, LOAD4, LOAD4, STORE4)                                                          \
    X(LOCAL, CONST, LOAD4, STORE4)                                                                 \
    X(LOCAL, CONST, LOCAL, LOAD4, MULI, CONST, ADD, STORE4)                                        \
    X(LOCAL, CONST, LOCAL, LOAD4, MULI, STORE4, LOCAL, LOCAL, LOAD4, LOAD4)                        \
    X(LOCAL, CONST, STORE4)                                                                        \
    X(LOCAL, CONST, STORE4, CONST, JUMP)                                                           \
    X(LOCAL, CONST, STORE4, CONST, LOAD4, LOCAL, LOAD4, NE)                                        \
    X(LOCAL, CONST, STORE4, LOCAL, LOAD4, CONST, ADD, LOAD4, LOCAL, LOAD4)                         \
    X(LOCAL, CONST, STORE4, LOCAL, LOAD4, LOAD1, SEX8)                                             \
    X(LOCAL, LOAD1, SEX8, CONST, NE)                                                               \
    X(LOCAL, LOAD1, STORE1)                                                                        \
    X(LOCAL, LOAD4)                                                                                \
    X(LOCAL, LOAD4, ADD, LOAD4, LOCAL, LOAD4, MULF, STORE4)                                        \
    X(LOCAL, LOAD4, ADD, STORE4, LOCAL, LOAD4, LOCAL, LOAD4, LOAD1, STORE1)                        \
    X(LOCAL, LOAD4, ADDF, STORE4, LOCAL, LOCAL, LOAD4, LOCAL, LOAD4, ADDF)                         \
    X(LOCAL, LOAD4, ARG, CONST, ARG, CONST, ARG, CONST, CALL)                                      \
    X(LOCAL, LOAD4, ARG, CONST, ARG, CONST, CALL)                                                  \
    X(LOCAL, LOAD4, ARG, CONST, CALL)                                                              \
    X(LOCAL, LOAD4, ARG, LOCAL)                                                                    \
    X(LOCAL, LOAD4, ARG, LOCAL, ARG, CONST, CALL)                                                  \
    X(LOCAL, LOAD4, ARG, LOCAL, ARG, LOCAL, CONST, CALL)                                           \
    X(LOCAL, LOAD4, ARG, LOCAL, CONST, CALL)                                                       \
    X(LOCAL, LOAD4, ARG, LOCAL, LOAD4)                                                             \
    X(LOCAL, LOAD4, ARG, LOCAL, LOAD4, ARG)                                                        \
    X(LOCAL, LOAD4, ARG, LOCAL, LOAD4, ARG, CONST, ARG, CONST, CALL)                               \
    X(LOCAL, LOAD4, ARG, LOCAL, LOAD4, ARG, CONST, CALL)                                           \
    X(LOCAL, LOAD4, ARG, LOCAL, LOAD4, ARG, LOCAL, CONST, CALL)                                    \
    X(LOCAL, LOAD4, CONST)                                                                         \
    X(LOCAL, LOAD4, CONST, ADD)                                                                    \
    X(LOCAL, LOAD4, CONST, ADD, ADD, LOAD4)                                                        \
    X(LOCAL, LOAD4, CONST, ADD, ADD, STORE4, LOCAL, LOAD4, LOAD4)                                  \
    X(LOCAL, LOAD4, CONST, ADD, ARG, LOCAL, LOAD4, CONST, ADD, ARG)                                \
    X(LOCAL, LOAD4, CONST, ADD, BLOCK_COPY)                                                        \
    X(LOCAL, LOAD4, CONST, ADD, CONST, STORE4, LOCAL, LOAD4, CONST, ADD)                           \
    X(LOCAL, LOAD4, CONST, ADD, LOAD1, SEX8)                                                       \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4)                                                             \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, ARG)                                                        \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, CONST)                                                      \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, CONST, ADD)                                                 \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, CONST, BAND)                                                \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, CONST, BAND, CONST, EQ)                                     \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, CONST, EQ)                                                  \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, CONST, NE)                                                  \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, LOCAL, LOAD4, CONST, ADD, LOAD4)                            \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, LOCAL, LOAD4, MULF, ADDF, STORE4)                           \
    X(LOCAL, LOAD4, CONST, ADD, LOAD4, MULF)                                                       \
    X(LOCAL, LOAD4, CONST, ADD, LOCAL, BLOCK_COPY, LOCAL, LOAD4, CONST, ADD)                       \
    X(LOCAL, LOAD4, CONST, EQ)                                                                     \
    X(LOCAL, LOAD4, CONST, GEF)                                                                    \
    X(LOCAL, LOAD4, CONST, GEI)                                                                    \
    X(LOCAL, LOAD4, CONST, GTI)                                                                    \
    X(LOCAL, LOAD4, CONST, LOAD4, LTI)                                                             \
    X(LOCAL, LOAD4, CONST, LSH, CONST, ADD, LOAD4)                                                 \
    X(LOCAL, LOAD4, CONST, LSH, LOCAL, LOAD4, ADD)                                                 \
    X(LOCAL, LOAD4, CONST, LSH, LOCAL, LOAD4, CONST, ADD, ADD)                                     \
    X(LOCAL, LOAD4, CONST, LTI)                                                                    \
    X(LOCAL, LOAD4, CONST, LTI, LOCAL, LOAD4, CONST, GTI)                                          \
    X(LOCAL, LOAD4, CONST, NE)                                                                     \
    X(LOCAL, LOAD4, DIVF, STORE4)                                                                  \
    X(LOCAL, LOAD4, EQ)                                                                            \
    X(LOCAL, LOAD4, LEAVE)                                                                         \
    X(LOCAL, LOAD4, LOAD1, SEX8, CONST, NE)                                                        \
    X(LOCAL, LOAD4, LOAD4)                                                                         \
    X(LOCAL, LOAD4, LOAD4, CONST, ADD, LOAD4)                                                      \
    X(LOCAL, LOAD4, LOCAL, LOAD4)                                                                  \
    X(LOCAL, LOAD4, LOCAL, LOAD4, ADD)                                                             \
    X(LOCAL, LOAD4, LOCAL, LOAD4, ADD, LOAD4)                                                      \
    X(LOCAL, LOAD4, LOCAL, LOAD4, ADD, LOAD4, LOCAL, LOAD4, NE)                                    \
    X(LOCAL, LOAD4, LOCAL, LOAD4, CONST, ADD, LOAD4)                                               \
    X(LOCAL, LOAD4, LOCAL, LOAD4, EQ)                                                              \
    X(LOCAL, LOAD4, LOCAL, LOAD4, LOAD1, STORE1)                                                   \
    X(LOCAL, LOAD4, LOCAL, LOAD4, LOAD4, CONST, ADD, STORE4)                                       \
    X(LOCAL, LOAD4, LOCAL, LOAD4, LTI)                                                             \
    X(LOCAL, LOAD4, LOCAL, LOAD4, MULF, ADDF)                                                      \
    X(LOCAL, LOAD4, LOCAL, LOAD4, NE)                                                              \
    X(LOCAL, LOAD4, MULF, LOCAL, LOAD4, LOCAL, LOAD4, MULF, ADDF)                                  \
    X(LOCAL, LOAD4, NE)                                                                            \
    X(LOCAL, LOAD4, SUBF, STORE4)                                                                  \
    X(LOCAL, LOCAL, LOAD4)                                                                         \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, BLOCK_COPY)                                                 \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, LOAD4, STORE4)                                              \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, STORE4)                                                     \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, STORE4, LOCAL, LOAD4, CONST, LTI)                           \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, STORE4, LOCAL, LOAD4, CONST, STORE1)                        \
    X(LOCAL, LOCAL, LOAD4, CONST, ADD, STORE4, LOCAL, LOAD4, LOCAL, LOAD4)                         \
    X(LOCAL, LOCAL, LOAD4, CONST, LSH)                                                             \
    X(LOCAL, LOCAL, LOAD4, CONST, LSH, STORE4, LOCAL, LOCAL, LOAD4)                                \
    X(LOCAL, LOCAL, LOAD4, CONST, SUB, STORE4)                                                     \
    X(LOCAL, LOCAL, LOAD4, CONST, SUB, STORE4, LOCAL, LOAD4, CONST, NE)                            \
    X(LOCAL, LOCAL, LOAD4, LOAD1, SEX8, STORE4, LOCAL)                                             \
    X(LOCAL, LOCAL, LOAD4, LOAD1, SEX8, STORE4, LOCAL, LOAD4, CONST, EQ)                           \
    X(LOCAL, LOCAL, LOAD4, LOAD1, SEX8, STORE4, LOCAL, LOCAL, LOAD4)                               \
    X(LOCAL, LOCAL, LOAD4, LOAD4, STORE4)                                                          \
    X(LOCAL, LOCAL, LOAD4, LOCAL, LOAD4, MULF, STORE4, LOCAL)                                      \
    X(LOCAL, LOCAL, LOAD4, STORE4)                                                                 \
    X(LOCAL, LOCAL, LOAD4, STORE4, LOCAL, CONST)                                                   \
    X(LOCAL, LOCAL, LOAD4, STORE4, LOCAL, LOCAL, LOAD4)                                            \
    X(LOCAL, LOCAL, LOAD4, STORE4, LOCAL, LOCAL, LOAD4, STORE4)                                    \
    X(MULF, ADDF)                                                                                  \
    X(MULF, ADDF, STORE4, LOCAL, LOAD4, LOCAL, LOAD4, LEF)                                         \
    X(POP, CONST)                                                                                  \
    X(POP, CONST, JUMP)                                                                            \
    X(POP, CONST, LEAVE)                                                                           \
    X(POP, LOCAL, LOAD4, ARG, LOCAL, ARG, CONST, CALL)                                             \
    X(POP, LOCAL, LOAD4, CONST, ADD, LEAVE)                                                        \
    X(POP, LOCAL, LOAD4, CONST, ADD, LOAD4)                                                        \
    X(POP, PUSH, LEAVE)                                                                            \
    X(PUSH, LEAVE)                                                                                 \
    X(STORE4, CONST, JUMP)                                                                         \
    X(STORE4, CONST, LOCAL, LOAD4, STORE4)                                                         \
    X(STORE4, LOCAL)                                                                               \
    X(STORE4, LOCAL, CONST, LOCAL, LOAD4, MULF, CONST, DIVF, STORE4)                               \
    X(STORE4, LOCAL, CONST, STORE4)                                                                \
    X(STORE4, LOCAL, LOAD4)                                                                        \
    X(STORE4, LOCAL, LOAD4, ARG, LOCAL, CONST, CALL)                                               \
    X(STORE4, LOCAL, LOAD4, CONST)                                                                 \
    X(STORE4, LOCAL, LOAD4, CONST, ADD)                                                            \
    X(STORE4, LOCAL, LOAD4, CONST, ADD, LOCAL, LOAD4, CONST, ADD, LOAD4)                           \
    X(STORE4, LOCAL, LOAD4, CONST, ADD, LOCAL, LOAD4, STORE4)                                      \
    X(STORE4, LOCAL, LOAD4, CONST, EQ)                                                             \
    X(STORE4, LOCAL, LOAD4, CONST, NE)                                                             \
    X(STORE4, LOCAL, LOAD4, LOCAL, LOAD4)                                                          \
    X(STORE4, LOCAL, LOAD4, LOCAL, LOAD4, ADD, LOAD4, CONST, NE)                                   \
    X(STORE4, LOCAL, LOAD4, LOCAL, LOAD4, LOAD4, CONST, BAND, STORE4)                              \
    X(STORE4, LOCAL, LOAD4, LOCAL, LOAD4, STORE4)                                                  \
    X(STORE4, LOCAL, LOCAL, LOAD4)                                                                 \
    X(STORE4, LOCAL, LOCAL, LOAD4, LOCAL, LOAD4, ADD, STORE4)                                      \
    X(STORE4, LOCAL, LOCAL, LOAD4, LOCAL, LOAD4, CONST, ADD, LOAD4, SUBF)                          \
    X(STORE4, LOCAL, LOCAL, LOAD4, STORE4)                                                         \
    X(STORE4, LOCAL, LOCAL, LOAD4, STORE4, LOCAL, LOAD4, CONST, NE)

#ifdef __clang_analyzer__ /* which would spend ten seconds on the same operations over again */
#undef FUSIONS
#define FUSIONS(X) X(LOCAL, LOAD4, CONST, CALL)
#endif

/* Sets each instruction's handler, so that straight code runs in the fewest dispatches. */
void fuse_instructions(qvm_instruction *code, uint32_t count);

#endif
