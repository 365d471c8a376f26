/* The limit on how deeply loops nest. Dominators and SSA form cost the square of that depth, so this needs neither. */
#include "core/analysis/verify.h"

#include "core/report/report.h"
#include "core/support/limits.h"

typedef struct node {
    spvl_ids predecessors;
    uint32_t outermost; /* A block further up, on the way to the header of the outermost loop found around it. */
    uint32_t depth;     /* Of the loops from this header down. */
} node;

static uint32_t outermost_of(node *nodes, uint32_t block)
{
    while (nodes[block].outermost != block)
        block = nodes[block].outermost = nodes[nodes[block].outermost].outermost;
    return block;
}

/* Walks back from the edges that return to `header`. Each inner loop that it meets already stands as one block. */
static void collapse_loop(spvl_module *m, node *nodes, uint32_t header, spvl_ids *work)
{
    SPVL_EACH (i, nodes[header].predecessors)
        SPVL_PUSH(&m->scratch, *work, nodes[header].predecessors.at[i]);
    while (work->count) {
        uint32_t block = outermost_of(nodes, SPVL_POP(*work));
        if (block <= header)
            continue;
        nodes[block].outermost = header;
        nodes[header].depth = SPVL_MAX(nodes[header].depth, nodes[block].depth + 1);
        SPVL_EACH (i, nodes[block].predecessors)
            SPVL_PUSH(&m->scratch, *work, nodes[block].predecessors.at[i]);
    }
}

void spvl_verify_loop_depth(spvl_module *m, spvl_function *f)
{
    uint32_t count = spvl_number_blocks(f);
    if (count <= SPVL_MAX_INPUT_LOOP_NESTING)
        return;
    spvl_arena mark = m->scratch;
    node *nodes = SPVL_NEW(&m->scratch, node, count);
    SPVL_EACH_BLOCK (block, f) {
        nodes[block->index].outermost = block->index;
        SPVL_EACH_TARGET (i, spvl_terminator(block))
            SPVL_PUSH(&m->scratch, nodes[spvl_target_block(m, spvl_terminator(block), i)->index].predecessors,
                      block->index);
    }
    spvl_ids work = {0};
    for (uint32_t header = count; header-- > 0;) {
        collapse_loop(m, nodes, header, &work);
        if (nodes[header].depth > SPVL_MAX_INPUT_LOOP_NESTING)
            spvl_fail(m, "limit", f->def, "loops are nested more than %d deep, which is the limit",
                      SPVL_MAX_INPUT_LOOP_NESTING);
    }
    spvl_arena_rewind(&m->scratch, mark);
}
