#include "core/analysis/structure.h"

#include "core/analysis/cfg.h"

typedef struct construct {
    spvl_block *header, *merge, *continue_target;
    struct construct *loop;         /* The innermost loop, which may be this one. */
    const struct construct *breaks; /* The innermost switch with no loop in between. */
    bool is_continuing;             /* Whether it is in its loop's continue construct. */
    uint32_t back_edges;
} construct;

typedef struct walk {
    spvl_module *m;
    construct **around; /* By block index: the innermost construct that the block is in. */
    SPVL_VEC(construct *) loops;
} walk;

bool spvl_has_merges(const spvl_function *f)
{
    SPVL_EACH_BLOCK (block, f)
        if (block->merge)
            return true;
    return false;
}

void spvl_drop_merges(spvl_function *f)
{
    SPVL_EACH_BLOCK (block, f)
        block->merge = NULL;
}

static construct *nest_in(walk *w, const construct *outer)
{
    construct *inner = SPVL_NEW(&w->m->scratch, construct, 1);
    *inner = (construct){.loop = outer->loop, .breaks = outer->breaks, .is_continuing = outer->is_continuing};
    return inner;
}

static bool claim(walk *w, const spvl_block *header, const spvl_block *block, construct *around)
{
    bool is_free = !w->around[block->index] && block->index > header->index;
    w->around[block->index] = around;
    return is_free;
}

static bool open_loop(walk *w, construct *loop)
{
    loop->loop = loop;
    loop->breaks = NULL;
    loop->continue_target = spvl_target_block(w->m, loop->header->merge, 1);
    loop->is_continuing = loop->continue_target == loop->header;
    SPVL_PUSH(&w->m->scratch, w->loops, loop);
    if (loop->is_continuing)
        return true;
    construct *continuing = nest_in(w, loop);
    continuing->is_continuing = true;
    return claim(w, loop->header, loop->continue_target, continuing);
}

/* Returns the construct that the block's branches are in, or NULL if its merge instruction is not valid. */
static construct *open_construct(walk *w, spvl_block *block)
{
    construct *outer = w->around[block->index];
    if (!block->merge)
        return outer;
    SpvOp branch = (SpvOp)spvl_terminator(block)->op;
    construct *inner = nest_in(w, outer);
    inner->header = block;
    inner->merge = spvl_target_block(w->m, block->merge, 0);
    if (!claim(w, block, inner->merge, outer))
        return NULL;
    if (spvl_is_loop_header(block))
        return (branch == SpvOpBranch || branch == SpvOpBranchConditional) && open_loop(w, inner) ? inner : NULL;
    if (branch == SpvOpSwitch)
        inner->breaks = inner;
    return branch == SpvOpSwitch || branch == SpvOpBranchConditional ? inner : NULL;
}

static bool is_exit(const construct *inside, const spvl_block *target)
{
    const construct *loop = inside->loop;
    return target == inside->merge || (inside->breaks && target == inside->breaks->merge) ||
           (loop && (target == loop->merge || target == loop->continue_target || target == loop->header));
}

static bool follow_edge(walk *w, const spvl_block *from, construct *inside, const spvl_block *target)
{
    if (target->index <= from->index) {
        if (!inside->loop || target != inside->loop->header || !inside->is_continuing)
            return false;
        inside->loop->back_edges++;
        return true;
    }
    if (is_exit(inside, target))
        return true;
    if (!w->around[target->index])
        w->around[target->index] = inside;
    return w->around[target->index] == inside;
}

static bool is_block_structured(walk *w, spvl_block *block)
{
    construct *inside = w->around[block->index] ? open_construct(w, block) : NULL;
    if (!inside)
        return false;
    const spvl_inst *branch = spvl_terminator(block);
    const spvl_block *previous = NULL;
    uint32_t onward_targets = 0;
    SPVL_EACH_TARGET (i, branch) {
        const spvl_block *target = spvl_target_block(w->m, branch, i);
        if (target != previous && !follow_edge(w, block, inside, target))
            return false;
        onward_targets += target != previous && !is_exit(inside, target);
        previous = target;
    }
    bool is_selection = block->merge && !spvl_is_loop_header(block);
    return is_selection || (branch->op != SpvOpSwitch && onward_targets < 2);
}

static bool walk_function(walk *w, spvl_function *f)
{
    w->around = SPVL_NEW(&w->m->scratch, construct *, spvl_number_blocks(f));
    w->around[0] = SPVL_NEW(&w->m->scratch, construct, 1);
    SPVL_EACH_BLOCK (block, f)
        if (!is_block_structured(w, block))
            return false;
    SPVL_EACH (i, w->loops)
        if (w->loops.at[i]->back_edges != 1)
            return false;
    return true;
}

bool spvl_is_structured(spvl_module *m, spvl_function *f)
{
    if (f->first == f->last)
        return !f->first->merge;
    spvl_arena mark = m->scratch;
    bool is_structured = walk_function(&(walk){.m = m}, f);
    spvl_arena_rewind(&m->scratch, mark);
    return is_structured;
}

spvl_block **spvl_find_enclosing_loops(spvl_module *m, spvl_function *f)
{
    walk w = {.m = m};
    walk_function(&w, f);
    spvl_block **headers = SPVL_NEW(&m->scratch, spvl_block *, f->last->index + 1);
    SPVL_EACH_BLOCK (block, f) {
        const construct *loop = w.around[block->index] ? w.around[block->index]->loop : NULL;
        headers[block->index] = loop ? loop->header : NULL;
    }
    return headers;
}
