#include "qvm/fusion.h"

#include <stddef.h>
#include <string.h>

static const uint8_t sequences[][FUSION_LENGTH_LIMIT + 1] = {FUSIONS(FUSION_ROW)};

#define SEQUENCE_COUNT (sizeof sequences / sizeof *sequences)

/* The sequences as a tree of their opcodes. Node 0 is the root, and 0 also stands for no child. */
typedef struct node {
    uint16_t children[OPCODE_COUNT];
    uint16_t handler; /* of the sequence that ends here, or 0 */
} node;

static node tree[1 + SEQUENCE_COUNT * FUSION_LENGTH_LIMIT];
static uint16_t node_count;

static void build_tree(void) {
    for (size_t i = 0; i < SEQUENCE_COUNT; i++) {
        node *at = tree;
        for (const uint8_t *opcode = sequences[i]; *opcode != OP_NONE; opcode++) {
            if (!at->children[*opcode]) {
                at->children[*opcode] = ++node_count;
            }
            at = &tree[at->children[*opcode]];
        }
        at->handler = (uint16_t)(FIRST_FUSED_HANDLER + i);
    }
}

void fuse_instructions(qvm_instruction *code, uint32_t count) {
    if (!node_count) {
        build_tree();
    }
    /* Working backwards, dispatches[n] is what the code takes from n instructions further on. */
    uint32_t dispatches[FUSION_LENGTH_LIMIT + 1] = {0};
    for (uint32_t i = count; i-- > 0;) {
        memmove(dispatches + 1, dispatches, FUSION_LENGTH_LIMIT * sizeof *dispatches);
        uint32_t fewest = dispatches[1];
        code[i].handler = code[i].opcode;
        const node *at = tree;
        for (uint32_t length = 1; i + length <= count; length++) {
            uint16_t child = at->children[code[i + length - 1].opcode];
            if (!child) {
                break;
            }
            at = &tree[child];
            if (at->handler && dispatches[length] <= fewest) {
                fewest = dispatches[length];
                code[i].handler = at->handler;
            }
        }
        dispatches[0] = fewest + 1;
    }
}
