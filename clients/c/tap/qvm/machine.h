/* The interpreter. Whatever a program does, it touches only its own memory. */
#ifndef MVD_MACHINE_H
#define MVD_MACHINE_H

#include "qvm/dialect.h"
#include "qvm/memory.h"
#include "qvm/program.h"

#define QVM_MAIN_ARGUMENTS 13
#define QVM_OPERAND_LIMIT 16384

typedef struct qvm_machine qvm_machine;

/* An instruction in the form that runs fastest. The program has the rest at the same index. */
typedef struct qvm_step {
    int32_t handler; /* the distance of its code from that of OP_HALT */
    uint32_t value;
} qvm_step;

/* Carries out a system call, whose arguments are words of the machine's memory from an address on.
 * It may call qvm_call, qvm_fail and even qvm_start, and it may leave by longjmp. */
typedef uint32_t (*qvm_system_call)(qvm_machine *machine, uint32_t number, uint32_t arguments);

/* Set system_call and dialect, and zero the rest. */
struct qvm_machine {
    qvm_system_call system_call;
    qvm_dialect dialect;
    qvm_program program;
    qvm_step *steps;
    qvm_memory memory;
    mvd_message fault; /* why the last qvm_call failed */
    bool failed;
    unsigned starts; /* counts qvm_start, so that a call under way notices one */
    unsigned jumps;  /* only the fuzzer's build counts them, to end endless loops */

    /* Where a call from inside a system call goes on. */
    unsigned nesting;
    uint32_t frame;
    uint32_t *last_operand;
    uint32_t operands[QVM_OPERAND_LIMIT]; /* with each function's return address below its own */
};

/* Gives a program fresh memory. The program's code must last until the next start. Calls under way
 * are abandoned. Returns false if there is no room. */
bool qvm_start(qvm_machine *machine, const qvm_program *program);

/* Calls the program's first function. Returns false if the program faults. */
bool qvm_call(qvm_machine *machine, const int32_t arguments[QVM_MAIN_ARGUMENTS], uint32_t *result);

/* Called from a system call, this makes the program fault when that returns. */
void qvm_fail(qvm_machine *machine, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
