/* Ways to apply a rule. */
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/opencl/float_controls.h"
#include "passes/opencl/lowering.h"

spvl_operation spvl_with_operands(const spvl_operation *o, spvl_id x, spvl_id y, spvl_id z)
{
    spvl_operation other = *o;
    other.type = spvl_type_of(o->b->m, x);
    other.x = x;
    other.y = y;
    other.z = z;
    return other;
}

static spvl_id add_parameter(spvl_module *m, spvl_function *f, spvl_id like)
{
    if (!like)
        return 0;
    spvl_inst *param = spvl_new_inst(m, SpvOpFunctionParameter, spvl_type_of(m, like), NULL, 0);
    spvl_define(m, param);
    spvl_add_param(m, f, param);
    return param->id;
}

static spvl_id make_function(const spvl_operation *o, spvl_rule rule)
{
    spvl_module *m = o->b->m;
    spvl_inst *def = spvl_new_inst(m, SpvOpFunction, o->type, SPVL_OPERANDS(SPVL_LITERAL(0), 0));
    spvl_define(m, def);
    spvl_function *f = spvl_add_function(m, def);
    spvl_operation inner = *o;
    inner.x = add_parameter(m, f, o->x);
    inner.y = add_parameter(m, f, o->y);
    inner.z = add_parameter(m, f, o->z);
    spvl_update_function_type(m, f);

    spvl_builder body = spvl_at_end(m, spvl_new_block(m, f, NULL), o->b->origin);
    spvl_inst *end = body.before = SPVL_EMIT(&body, SpvOpReturnValue, 0, 0);
    inner.b = &body;
    inner.is_relaxed = false;
    end->args[0] = rule(&inner);
    spvl_forbid_contraction(m, f);
    return def->id;
}

static spvl_id call_shared(const spvl_operation *o, spvl_rule rule)
{
    spvl_lowering *lowering = o->lowering;
    spvl_shared_rule wanted = {rule, o->op, o->type, spvl_type_of(lowering->m, o->x), 0};
    SPVL_EACH (i, lowering->shared) {
        const spvl_shared_rule *made = &lowering->shared.at[i];
        if (made->rule == rule && made->op == o->op && made->type == o->type && made->first_type == wanted.first_type)
            wanted.function = made->function;
    }
    if (!wanted.function) {
        wanted.function = make_function(o, rule);
        SPVL_PUSH(&lowering->m->pass_arena, lowering->shared, wanted);
    }
    spvl_operand operands[] = {wanted.function, o->x, o->y, o->z};
    return spvl_build(o->b, SpvOpFunctionCall, o->type, operands, 1 + (o->x != 0) + (o->y != 0) + (o->z != 0));
}

static spvl_id apply_to_lanes(const spvl_operation *o, spvl_rule rule, bool is_shared)
{
    uint32_t count = spvl_lanes(o->b->m, o->type);
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; i < count; i++) {
        spvl_operation lane = *o;
        lane.type = spvl_scalar_type(o->b->m, o->type);
        lane.x = spvl_lane(o->b, o->x, i);
        lane.y = spvl_lane(o->b, o->y, i);
        lane.z = spvl_lane(o->b, o->z, i);
        lanes[i] = is_shared ? call_shared(&lane, rule) : rule(&lane);
    }
    return spvl_join_lanes(o->b, lanes, count);
}

spvl_id spvl_per_lane(const spvl_operation *o, spvl_rule rule)
{
    return apply_to_lanes(o, rule, false);
}

spvl_id spvl_per_lane_shared(const spvl_operation *o, spvl_rule rule)
{
    return apply_to_lanes(o, rule, true);
}

static spvl_id widen_half(spvl_builder *b, spvl_id value)
{
    return spvl_is_float(b->m, TYPE_OF(value)) ? spvl_resize_float(b, value, 32) : value;
}

spvl_id spvl_through_float(const spvl_operation *o, spvl_rule rule)
{
    spvl_builder *b = o->b;
    if (WIDTH_OF(o->x) != 16)
        return rule(o);
    spvl_operation wide = *o;
    wide.x = widen_half(b, o->x);
    wide.y = widen_half(b, o->y);
    wide.z = widen_half(b, o->z);
    if (!spvl_is_float(b->m, o->type))
        return rule(&wide);
    wide.type = spvl_float_like(b->m, 32, o->type);
    return spvl_resize_float(b, rule(&wide), 16);
}

spvl_id spvl_refuse_operation(const spvl_operation *o, const char *code, const char *problem)
{
    spvl_error(o->b->m, code, o->inst, "%s", problem);
    return o->inst->id;
}

void spvl_store_through(spvl_builder *b, spvl_id pointer, spvl_id value)
{
    spvl_store(b, spvl_point_at(b, pointer, TYPE_OF(value)), value, SPVL_PLAIN_ACCESS);
}

spvl_id spvl_load_builtin(spvl_builder *b, SpvBuiltIn builtin, uint32_t lanes)
{
    spvl_module *m = b->m;
    spvl_id variable = 0;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (global->op == SpvOpVariable &&
            spvl_decoration_value(m, global->id, SpvDecorationBuiltIn, SPVL_NONE) == (uint32_t)builtin)
            variable = global->id;
    if (!variable) {
        spvl_id type = spvl_vector_type(m, spvl_uint_type(m, 8 * spvl_pointer_size(m)), lanes);
        variable = spvl_add_global_variable(m, SpvStorageClassInput, type, 0)->id;
        spvl_decorate_with(m, variable, SpvDecorationBuiltIn, builtin);
    }
    return spvl_load(b, variable, SPVL_PLAIN_ACCESS);
}
