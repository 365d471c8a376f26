#include "passes/structurize/emit.h"

#include "core/build/control.h"

/* Deeper than this, nodes form a flat row of tests. Validators allow 1023 levels, and drivers like far fewer. */
enum { DEEPEST_NESTING = 64 };

typedef SPVL_VEC(spvl_flow_node *) node_list;

typedef struct level {
    spvl_flow_node *loop;
    spvl_block *merge;
    node_list exits; /* The target of each edge that leaves the loop. */
    uint32_t depth;  /* Of its body. */
    bool has_pending_exit;
} level;

typedef struct emitter {
    spvl_module *m;
    spvl_function *f;
    spvl_flow_node *nodes;
    spvl_id next;
    spvl_builder at; /* The end of the block being filled. */
    level *level;
    uint32_t pending, clock, depth;
    uint32_t doubts;      /* The open constructs that only some invocations may have entered. */
    bool is_at_loop_test; /* Whether the branch at hand starts or ends a round of the loop. */
    node_list ready;      /* Nodes whose incoming edges have all been taken. */
} emitter;

/* A construct's stretch of the emitter's counts. */
typedef struct region {
    uint32_t pending, clock, ready, doubts;
} region;

static void emit_node(emitter *e, spvl_flow_node *node);

/* Blocks are put in order afterwards, so a new one can go last. */
static spvl_block *new_block(const emitter *e)
{
    return spvl_new_block(e->m, e->f, NULL);
}

static void move_to(emitter *e, spvl_block *block)
{
    e->at = spvl_at_end(e->m, block, e->at.origin);
}

static void branch_and_move(emitter *e, const spvl_block *target, spvl_block *then)
{
    SPVL_EMIT(&e->at, SpvOpBranch, 0, target->label.id);
    move_to(e, then);
}

static void set_next(emitter *e, const spvl_flow_node *target)
{
    spvl_store(&e->at, e->next, spvl_u32(e->m, target->first), SPVL_PLAIN_ACCESS);
}

static spvl_id next_is_in(emitter *e, const spvl_flow_node *node)
{
    spvl_id next = spvl_load(&e->at, e->next, SPVL_PLAIN_ACCESS);
    if (node->first == node->last)
        return spvl_test_constant(&e->at, SpvOpIEqual, next, node->first);
    return spvl_test_constant(&e->at, SpvOpULessThanEqual, spvl_op_constant(&e->at, SpvOpISub, next, node->first),
                              node->last - node->first);
}

static bool is_exit(const emitter *e, const spvl_flow_node *target)
{
    return !spvl_flow_contains(e->level->loop, target);
}

static bool is_back_edge(const emitter *e, const spvl_flow_node *target)
{
    return target->is_head && target->loop == e->level->loop;
}

static void arrive(emitter *e, spvl_flow_node *target)
{
    spvl_flow_node *node = spvl_flow_child(e->level->loop, target);
    if (node->arrived++ == 0)
        node->first_arrival = e->clock++;
    if (node->arrived == node->incoming)
        SPVL_PUSH(&e->m->scratch, e->ready, node);
    e->pending++;
}

/* Invocations that break at different points would pass a later barrier by, some idle and some not at all, which
 * drivers get wrong. So in a loop with a barrier only the loop's own test breaks, and other exits wait for the end. */
static bool is_break(const emitter *e, const spvl_flow_node *target)
{
    return is_exit(e, target) && (!e->level->loop->has_barrier || (e->is_at_loop_test && e->depth == e->level->depth));
}

/* Accounts for an edge. One back to a head stays pending to the end of the loop's body. */
static void count_edge(emitter *e, spvl_flow_node *target)
{
    if (is_exit(e, target)) {
        SPVL_PUSH(&e->m->scratch, e->level->exits, target);
        e->level->has_pending_exit |= !is_break(e, target);
        e->pending += !is_break(e, target);
    } else if (is_back_edge(e, target)) {
        e->pending++;
    } else {
        arrive(e, target);
    }
}

static void take_edge(emitter *e, spvl_flow_node *target)
{
    set_next(e, target);
    count_edge(e, target);
    if (is_break(e, target))
        branch_and_move(e, e->level->merge, new_block(e));
}

static region open_region(emitter *e)
{
    e->depth++;
    return (region){e->pending, e->clock, e->ready.count, e->doubts++};
}

static void emit_ready_nodes(emitter *e, region r);

static void close_region(emitter *e, region r)
{
    if (e->depth < DEEPEST_NESTING)
        emit_ready_nodes(e, r);
    e->depth--;
    e->doubts = r.doubts;
}

/* Ends the block with a two-way branch. A NULL side goes straight to the merge block, which is returned. */
static spvl_block *open_selection(emitter *e, spvl_id condition, const spvl_block *if_true, const spvl_block *if_false)
{
    spvl_block *merge = new_block(e);
    spvl_set_selection_merge(e->m, e->at.before->block, merge->label.id);
    SPVL_EMIT(&e->at, SpvOpBranchConditional, 0, condition, (if_true ? if_true : merge)->label.id,
              (if_false ? if_false : merge)->label.id);
    return merge;
}

static void emit_guarded(emitter *e, spvl_flow_node *node)
{
    spvl_block *arm = new_block(e), *merge = open_selection(e, next_is_in(e, node), arm, NULL);
    move_to(e, arm);
    region inside = open_region(e);
    emit_node(e, node);
    close_region(e, inside);
    branch_and_move(e, merge, merge);
}

/* All invocations reach a barrier or none does, so one test before it is uniform, but a test around that one need not
 * be. Drivers that run the untaken side of a branch with no invocation active then lose count of barriers. */
static bool belongs_further_out(const emitter *e, region r, const spvl_flow_node *node)
{
    bool needs_guard = e->pending - node->incoming > r.pending;
    return node->first_arrival < r.clock || (node->has_barrier && e->doubts + needs_guard > 1);
}
static void emit_ready_nodes(emitter *e, region r)
{
    for (uint32_t left = r.ready; e->ready.count > left;) {
        spvl_flow_node *node = SPVL_POP(e->ready);
        if (belongs_further_out(e, r, node)) {
            e->ready.at[e->ready.count++] = e->ready.at[left];
            e->ready.at[left++] = node;
            continue;
        }
        e->pending -= node->incoming;
        if (e->pending > r.pending)
            emit_guarded(e, node);
        else
            emit_node(e, node);
    }
}

static void emit_arm(emitter *e, spvl_block *arm, spvl_flow_node *target, spvl_block *merge)
{
    move_to(e, arm);
    region inside = open_region(e);
    take_edge(e, target);
    close_region(e, inside);
    branch_and_move(e, merge, merge);
}

static bool fits_in_arm(const emitter *e, spvl_flow_node *target)
{
    return !is_exit(e, target) && !is_back_edge(e, target) && e->depth + 1 < DEEPEST_NESTING &&
           spvl_flow_child(e->level->loop, target)->incoming == 1;
}

static bool never_rejoins(const emitter *e, spvl_flow_node *target)
{
    if (!fits_in_arm(e, target) || target->loop != e->level->loop || e->level->loop->has_barrier || target->has_barrier)
        return false;
    const spvl_inst *terminator = spvl_terminator(target->block);
    return terminator->op == SpvOpBranch ? is_exit(e, &e->nodes[spvl_target_block(e->m, terminator, 0)->index])
                                         : !spvl_op_is_branch((SpvOp)terminator->op);
}

/* A break needs no construct of its own. */
static void emit_conditional_break(emitter *e, spvl_id condition, bool breaks_if)
{
    spvl_block *on = new_block(e), *out = e->level->merge;
    SPVL_EMIT(&e->at, SpvOpBranchConditional, 0, condition, (breaks_if ? out : on)->label.id,
              (breaks_if ? on : out)->label.id);
    move_to(e, on);
}

/* A side that leaves goes in an arm of its own, and the other follows it, so that early exits do not nest. */
static bool emit_early_exit(emitter *e, spvl_id condition, spvl_flow_node **targets, int side)
{
    if (is_break(e, targets[side])) {
        set_next(e, targets[side]);
        count_edge(e, targets[side]);
        emit_conditional_break(e, condition, side == 0);
    } else if (never_rejoins(e, targets[side])) {
        spvl_block *arm = new_block(e);
        emit_arm(e, arm, targets[side], open_selection(e, condition, side ? NULL : arm, side ? arm : NULL));
    } else {
        return false;
    }
    take_edge(e, targets[!side]);
    return true;
}

static void emit_two_way(emitter *e, spvl_id condition, spvl_flow_node **targets)
{
    if (emit_early_exit(e, condition, targets, 0) || emit_early_exit(e, condition, targets, 1))
        return;
    spvl_block *arms[2] = {NULL, NULL};
    for (int side = 0; side < 2; side++) {
        if (fits_in_arm(e, targets[side])) {
            arms[side] = new_block(e);
        } else {
            set_next(e, targets[side]);
            count_edge(e, targets[side]);
        }
    }
    if (!arms[0] && !arms[1]) {
        spvl_id next =
            SPVL_SELECT(&e->at, condition, spvl_u32(e->m, targets[0]->first), spvl_u32(e->m, targets[1]->first));
        spvl_store(&e->at, e->next, next, SPVL_PLAIN_ACCESS);
        return;
    }
    spvl_block *merge = open_selection(e, condition, arms[0], arms[1]);
    for (int side = 0; side < 2; side++)
        if (arms[side])
            emit_arm(e, arms[side], targets[side], merge);
}

static void emit_switch(emitter *e, spvl_inst *branch)
{
    spvl_module *m = e->m;
    node_list targets = {0};
    spvl_blocks arms = {0};
    SPVL_EACH_TARGET (i, branch) {
        spvl_flow_node *target = &e->nodes[spvl_target_block(m, branch, i)->index];
        if (!target->arm) {
            target->arm = new_block(e);
            SPVL_PUSH(&m->scratch, targets, target);
            SPVL_PUSH(&m->scratch, arms, target->arm);
        }
        branch->args[i] = target->arm->label.id;
    }
    SPVL_EACH (i, targets)
        targets.at[i]->arm = NULL;
    spvl_block *merge = new_block(e);
    spvl_set_selection_merge(m, e->at.before->block, merge->label.id);
    spvl_move_before(e->at.before, branch);
    SPVL_EACH (i, targets)
        emit_arm(e, arms.at[i], targets.at[i], merge);
}

static void emit_block(emitter *e, spvl_block *block)
{
    spvl_inst *branch = spvl_terminator(block);
    while (block->label.next != branch)
        spvl_move_before(e->at.before, block->label.next);
    e->at.origin = branch->origin;
    if (branch->op == SpvOpSwitch) {
        emit_switch(e, branch);
    } else if (!spvl_op_is_branch((SpvOp)branch->op)) {
        spvl_move_before(e->at.before, branch);
        move_to(e, new_block(e));
    } else {
        bool is_conditional = branch->op == SpvOpBranchConditional;
        spvl_flow_node *targets[] = {&e->nodes[spvl_target_block(e->m, branch, is_conditional ? 1 : 0)->index],
                                     &e->nodes[spvl_target_block(e->m, branch, is_conditional ? 2 : 0)->index]};
        e->is_at_loop_test =
            e->nodes[block->index].is_head || is_back_edge(e, targets[0]) || is_back_edge(e, targets[1]);
        if (targets[0] == targets[1])
            take_edge(e, targets[0]);
        else
            emit_two_way(e, spvl_arg(e->m, branch, 0), targets);
    }
}

static void emit_level(emitter *e, level *inner)
{
    level *outer = e->level;
    e->level = inner;
    region body = open_region(e);
    inner->depth = e->depth;
    e->doubts = 0;
    SPVL_EACH (i, inner->loop->starts)
        arrive(e, &e->nodes[inner->loop->starts.at[i]->index]);
    emit_ready_nodes(e, body);
    if (inner->has_pending_exit)
        emit_conditional_break(e, next_is_in(e, inner->loop), false);
    e->depth--;
    e->pending = body.pending;
    e->doubts = body.doubts;
    e->level = outer;
}

/* The edges that left the loop are taken again at this level, and those that leave it too break once more. */
static void pass_on_exits(emitter *e, const node_list *exits)
{
    uint32_t leaving = 0;
    e->is_at_loop_test = false;
    SPVL_EACH (i, *exits) {
        leaving += is_break(e, exits->at[i]);
        count_edge(e, exits->at[i]);
    }
    if (leaving && leaving == exits->count)
        branch_and_move(e, e->level->merge, new_block(e));
    else if (leaving)
        emit_conditional_break(e, next_is_in(e, e->level->loop), false);
}

static void emit_loop(emitter *e, spvl_flow_node *loop)
{
    spvl_block *header = new_block(e), *body = new_block(e), *latch = new_block(e);
    level inner = {.loop = loop, .merge = new_block(e)};
    spvl_set_loop_merge(e->m, header, inner.merge->label.id, latch->label.id);
    branch_and_move(e, header, header);
    branch_and_move(e, body, body);
    emit_level(e, &inner);
    branch_and_move(e, latch, latch);
    branch_and_move(e, header, inner.merge);
    pass_on_exits(e, &inner.exits);
}

static void emit_node(emitter *e, spvl_flow_node *node)
{
    if (node->has_barrier)
        e->doubts = 0;
    if (node->block)
        emit_block(e, node->block);
    else
        emit_loop(e, node);
}

void spvl_emit_structured(spvl_module *m, spvl_function *f, spvl_flow_node *nodes, spvl_flow_node *whole, spvl_id next)
{
    emitter e = {.m = m, .f = f, .nodes = nodes, .next = next};
    f->first = f->last = NULL;
    move_to(&e, new_block(&e));
    emit_level(&e, &(level){.loop = whole});
    spvl_emit(&e.at, SpvOpUnreachable, 0, NULL, 0);
}
