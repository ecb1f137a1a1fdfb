/* Says which arguments of each system call are addresses, and how much the engine reads or writes
 * there. The numbers and signatures are the same in every engine that has them. */
#ifndef MVD_SIGNATURES_H
#define MVD_SIGNATURES_H

#include <stdbool.h>
#include <stdint.h>

/* An argument that points to a number of elements, and the argument that gives that number.
 * Arguments count from 1, so all zero is no array. */
typedef struct array_argument {
    uint8_t address;
    uint8_t count;
    uint8_t element_size;
    uint8_t least; /* 1 for a string that the engine fills in, since it always writes a NUL */
    uint8_t most;  /* 0 if only the QVM's memory limits the count */
} array_argument;

typedef struct signature {
    /* One letter for each argument:
     *   i  an integer, or the bits of a float
     *   p  the address of a string, a structure or an array
     *   n  the same, but 0 means NULL
     *   c  a client slot, which the engine does not check
     *   e  an entity's number, at which the engine reads without a check
     *   h  a file handle, which the engine does not check */
    const char *arguments;
    array_argument arrays[2];
} signature;

/* Returns NULL for a call that is unknown, or that is an extension. */
const signature *signature_of_call(uint32_t number);

/* Engines add extensions, whose numbers a mod looks up by name. */
typedef struct extension {
    const char *name;
    signature call; /* with no arguments if the name stands for a constant */
} extension;

#define EXTENSION_COUNT 8
extern const extension extensions[EXTENSION_COUNT];

#endif
