#include "passes/structurize/loops.h"

#include "core/report/report.h"
#include "core/support/limits.h"

enum { LONGEST_WAY_OUT = 48 };

typedef struct search_state {
    uint32_t found_at, lowest, next_operand;
    bool is_open;
    uint32_t seen_at;
} search_state;

typedef struct finder {
    spvl_module *m;
    const spvl_cfg *cfg;
    spvl_flow_node *nodes;
    search_state *states; /* By block index. */
    spvl_blocks path, open;
    uint32_t clock, next_number;
} finder;

typedef struct component {
    spvl_flow_node *loop;
    spvl_blocks members;
} component;

typedef SPVL_VEC(component) components;

static spvl_flow_node *node_of(const finder *s, const spvl_block *block)
{
    return &s->nodes[block->index];
}

static const spvl_blocks *predecessors_of(const finder *s, const spvl_block *block)
{
    return &spvl_node_of(s->cfg, block)->predecessors;
}

static bool is_forward_in(const finder *s, const spvl_flow_node *level, const spvl_block *target)
{
    return node_of(s, target)->loop == level && !node_of(s, target)->is_head;
}

static void open_block(finder *s, spvl_block *block)
{
    s->clock++;
    s->states[block->index] = (search_state){s->clock, s->clock, spvl_first_target(spvl_terminator(block)), true, 0};
    SPVL_PUSH(&s->m->scratch, s->path, block);
    SPVL_PUSH(&s->m->scratch, s->open, block);
}

static bool repeats_itself(const finder *s, const spvl_block *block)
{
    SPVL_EACH (i, *predecessors_of(s, block))
        if (predecessors_of(s, block)->at[i] == block)
            return !node_of(s, block)->is_head;
    return false;
}

static void close_component(finder *s, spvl_flow_node *level, spvl_block *root, components *found)
{
    bool is_cyclic = SPVL_LAST(s->open) != root || repeats_itself(s, root);
    component c = {.loop = is_cyclic ? SPVL_NEW(&s->m->scratch, spvl_flow_node, 1) : NULL};
    for (spvl_block *block = NULL; block != root;) {
        block = SPVL_POP(s->open);
        s->states[block->index].is_open = false;
        if (is_cyclic) {
            node_of(s, block)->loop = c.loop;
            SPVL_PUSH(&s->m->scratch, c.members, block);
        }
    }
    if (is_cyclic) {
        c.loop->loop = level;
        SPVL_PUSH(&s->m->scratch, *found, c);
    }
}

/* Tarjan's algorithm, with a stack of our own. */
static void search(finder *s, spvl_flow_node *level, spvl_block *start, components *found)
{
    for (open_block(s, start); s->path.count;) {
        spvl_block *block = SPVL_LAST(s->path);
        search_state *state = &s->states[block->index];
        const spvl_inst *branch = spvl_terminator(block);
        if (state->next_operand >= branch->count) {
            s->path.count--;
            if (state->lowest == state->found_at)
                close_component(s, level, block, found);
            continue;
        }
        spvl_block *target = spvl_target_block(s->m, branch, state->next_operand);
        const search_state *ahead = &s->states[target->index];
        if (is_forward_in(s, level, target) && !ahead->found_at) {
            open_block(s, target);
            continue;
        }
        if (is_forward_in(s, level, target) && ahead->is_open)
            state->lowest = SPVL_MIN(state->lowest, ahead->lowest);
        state->next_operand = spvl_next_id_operand(branch, state->next_operand + 1);
    }
}

static bool is_entered_from_outside(const finder *s, const spvl_flow_node *loop, const spvl_block *block)
{
    SPVL_EACH (i, *predecessors_of(s, block))
        if (node_of(s, predecessors_of(s, block)->at[i])->loop != loop)
            return true;
    return false;
}

enum { MEETS_HEAD = 1, MEETS_BARRIER = 2 };

/* Where in the loop an invocation can get to after `start`, before it crosses the head or a barrier. */
static int next_stops(finder *s, const spvl_flow_node *loop, spvl_block *start)
{
    int stops = 0;
    spvl_blocks *work = &s->path;
    s->clock++;
    for (SPVL_PUSH(&s->m->scratch, *work, start); work->count;) {
        const spvl_inst *branch = spvl_terminator(SPVL_POP(*work));
        SPVL_EACH_TARGET (i, branch) {
            spvl_block *target = spvl_target_block(s->m, branch, i);
            if (node_of(s, target)->loop != loop || s->states[target->index].seen_at == s->clock)
                continue;
            s->states[target->index].seen_at = s->clock;
            if (target == loop->starts.at[0])
                stops |= MEETS_HEAD;
            else if (node_of(s, target)->has_barrier)
                stops |= MEETS_BARRIER;
            else
                SPVL_PUSH(&s->m->scratch, *work, target);
        }
    }
    return stops;
}

/* Whether two ways from one barrier to the next can cross the head a different number of times. */
static bool can_lose_step(finder *s, const component *c)
{
    spvl_block *head = c->loop->starts.at[0];
    if (!node_of(s, head)->has_barrier && next_stops(s, c->loop, head) & MEETS_HEAD)
        return true;
    SPVL_EACH (i, c->members)
        if (node_of(s, c->members.at[i])->has_barrier &&
            next_stops(s, c->loop, c->members.at[i]) == (MEETS_HEAD | MEETS_BARRIER))
            return true;
    return false;
}

static bool is_tested_by(const spvl_module *m, const spvl_block *block, spvl_id value)
{
    const spvl_inst *branch = spvl_terminator(block);
    const spvl_inst *test = branch->op == SpvOpBranchConditional ? spvl_arg_def(m, branch, 0) : spvl_def(m, 0);
    return test->op >= SpvOpIEqual && test->op <= SpvOpSLessThanEqual &&
           (spvl_arg(m, test, 0) == value || spvl_arg(m, test, 1) == value);
}

static bool is_counter(const spvl_module *m, const spvl_inst *phi, const spvl_block *latch)
{
    const spvl_inst *next = spvl_arg_def(m, phi, spvl_target_block(m, phi, 1) == latch ? 0 : 2);
    bool is_arithmetic = (next->op >= SpvOpIAdd && next->op <= SpvOpSDiv) ||
                         (next->op >= SpvOpShiftRightLogical && next->op <= SpvOpShiftLeftLogical);
    return is_arithmetic && (spvl_arg(m, next, 0) == phi->id || spvl_arg(m, next, 1) == phi->id) &&
           (is_tested_by(m, phi->block, phi->id) || is_tested_by(m, latch, next->id) ||
            is_tested_by(m, latch, phi->id));
}

/* A loop that steps and tests a counter on every round is one loop of the source, and not two that were fused. The
 * language then has all invocations meet a barrier in the same round. */
static bool is_one_source_loop(const finder *s, const spvl_flow_node *loop, const spvl_block *head)
{
    const spvl_blocks *predecessors = predecessors_of(s, head);
    if (predecessors->count != 2)
        return false;
    const spvl_block *latch = predecessors->at[node_of(s, predecessors->at[1])->loop == loop];
    SPVL_EACH_PHI (phi, head)
        if (is_counter(s->m, phi, latch))
            return true;
    return false;
}

/* Invocations must meet a barrier in the same iteration. Where they might go round a different number of times on the
 * way to it, iterations end at the barriers instead, and the cycles that cross none become inner loops. */
static bool must_turn_at_barriers(finder *s, const component *c)
{
    SPVL_EACH (i, c->members)
        c->loop->has_barrier |= node_of(s, c->members.at[i])->has_barrier;
    if (!c->loop->has_barrier || c->loop->starts.count > 1)
        return c->loop->has_barrier;
    return !is_one_source_loop(s, c->loop, c->loop->starts.at[0]) && can_lose_step(s, c);
}

static void choose_heads(finder *s, const component *c)
{
    spvl_blocks *starts = &c->loop->starts;
    SPVL_EACH (i, c->members)
        if (is_entered_from_outside(s, c->loop, c->members.at[i]))
            SPVL_PUSH(&s->m->scratch, *starts, c->members.at[i]);
    uint32_t first_head = must_turn_at_barriers(s, c) ? starts->count : 0;
    for (spvl_flow_node *loop = c->loop; first_head && loop; loop = loop->loop)
        loop->turns_at_barriers = true;
    for (uint32_t i = 0; first_head && i < c->members.count; i++)
        if (node_of(s, c->members.at[i])->has_barrier)
            SPVL_PUSH(&s->m->scratch, *starts, spvl_target_block(s->m, spvl_terminator(c->members.at[i]), 0));
    for (uint32_t i = first_head; i < starts->count; i++)
        node_of(s, starts->at[i])->is_head = true;
}

static bool can_be_way_out(const finder *s, const spvl_flow_node *level, const spvl_block *block)
{
    uint32_t length = 0;
    SpvOp op = (SpvOp)spvl_terminator(block)->op;
    if (!is_forward_in(s, level, block) || predecessors_of(s, block)->count != 1 || node_of(s, block)->is_collective ||
        (op != SpvOpBranch && op != SpvOpUnreachable))
        return false;
    SPVL_EACH_INST (inst, block)
        if (++length > LONGEST_WAY_OUT)
            return false;
    return true;
}

/* `if (c) { a; break; }` leaves `a` outside the cycle. Taking it back in saves choosing it again after the loop. */
static void take_in_ways_out(finder *s, component *c)
{
    spvl_blocks exits = {0};
    bool has_several = false;
    SPVL_EACH (i, c->members) {
        SPVL_EACH_TARGET (operand, spvl_terminator(c->members.at[i])) {
            spvl_block *target = spvl_target_block(s->m, spvl_terminator(c->members.at[i]), operand);
            if (node_of(s, target)->loop == c->loop)
                continue;
            has_several |= exits.count && exits.at[0] != target;
            SPVL_PUSH(&s->m->scratch, exits, target);
        }
    }
    for (uint32_t i = 0; has_several && i < exits.count; i++) {
        if (!can_be_way_out(s, c->loop->loop, exits.at[i]))
            continue;
        node_of(s, exits.at[i])->loop = c->loop;
        SPVL_PUSH(&s->m->scratch, c->members, exits.at[i]);
    }
}

static void find_level(finder *s, spvl_flow_node *level, spvl_blocks members, int depth)
{
    if (depth > SPVL_MAX_LOOP_NESTING)
        spvl_fail(s->m, "limit", &members.at[0]->label, "loops are nested more than %d deep, which is the limit",
                  SPVL_MAX_LOOP_NESTING);
    components found = {0};
    SPVL_EACH (i, members)
        s->states[members.at[i]->index].found_at = 0;
    SPVL_EACH (i, members)
        if (!s->states[members.at[i]->index].found_at)
            search(s, level, members.at[i], &found);
    SPVL_EACH (i, found) {
        choose_heads(s, &found.at[i]);
        take_in_ways_out(s, &found.at[i]);
    }

    level->first = s->next_number;
    SPVL_EACH (i, members) {
        spvl_flow_node *node = node_of(s, members.at[i]);
        if (node->loop == level)
            node->first = node->last = s->next_number++;
    }
    SPVL_EACH (i, found)
        find_level(s, found.at[i].loop, found.at[i].members, depth + 1);
    level->last = s->next_number - 1;
    SPVL_EACH (i, level->starts)
        spvl_flow_child(level, node_of(s, level->starts.at[i]))->incoming++;
}

static void count_edge(const spvl_flow_node *from, spvl_flow_node *to)
{
    const spvl_flow_node *common = from->loop;
    while (!spvl_flow_contains(common, to))
        common = common->loop;
    if (!(to->is_head && to->loop == common))
        spvl_flow_child(common, to)->incoming++;
}

spvl_flow_node *spvl_find_loops(spvl_module *m, const spvl_cfg *cfg, spvl_flow_node *nodes)
{
    finder s = {.m = m, .cfg = cfg, .nodes = nodes, .states = SPVL_NEW(&m->scratch, search_state, cfg->count)};
    spvl_flow_node *whole = SPVL_NEW(&m->scratch, spvl_flow_node, 1);
    spvl_blocks all = {0};
    for (uint32_t i = 0; i < cfg->count; i++) {
        nodes[i].loop = whole;
        SPVL_PUSH(&m->scratch, all, nodes[i].block);
    }
    SPVL_PUSH(&m->scratch, whole->starts, nodes[0].block);
    find_level(&s, whole, all, 0);
    for (uint32_t i = 0; i < cfg->count; i++)
        SPVL_EACH (j, cfg->nodes[i].predecessors)
            count_edge(node_of(&s, cfg->nodes[i].predecessors.at[j]), &nodes[i]);
    return whole;
}
