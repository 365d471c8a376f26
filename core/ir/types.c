#include "core/ir/types.h"

#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/support/numbers.h"

enum { FIRST_TABLE_SIZE = 256, SHORT_OPERAND_LIST = 16 };

static uint32_t hash_global(const spvl_inst *global)
{
    uint64_t hash = global->op + ((uint64_t)global->type << 16);
    for (uint32_t i = 0; i < global->count; i++)
        hash = (hash * 0x9E3779B97F4A7C15U) ^ global->args[i];
    return (uint32_t)(hash * 0x9E3779B97F4A7C15U >> 32);
}

static bool same_global(const spvl_inst *a, const spvl_inst *b)
{
    return a->op == b->op && a->type == b->type && a->count == b->count &&
           memcmp(a->args, b->args, a->count * sizeof *a->args) == 0;
}

/* An entry that was since removed or changed simply stops matching. */
static spvl_inst **find_slot(const spvl_insts *table, const spvl_inst *key)
{
    uint32_t mask = table->capacity - 1, slot = hash_global(key) & mask;
    while (table->at[slot] && !same_global(table->at[slot], key))
        slot = (slot + 1) & mask;
    return &table->at[slot];
}

static void make_room(spvl_module *m)
{
    spvl_insts old = m->interned;
    if (2 * old.count < old.capacity)
        return;
    m->interned.capacity = old.capacity ? 4 * old.capacity : FIRST_TABLE_SIZE;
    m->interned.at = SPVL_NEW(&m->arena, spvl_inst *, m->interned.capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.at[i] && old.at[i]->op != SpvOpNop)
            *find_slot(&m->interned, old.at[i]) = old.at[i];
}

spvl_id spvl_intern_existing(spvl_module *m, spvl_inst *global)
{
    make_room(m);
    spvl_inst **slot = find_slot(&m->interned, global);
    if (!*slot) {
        *slot = global;
        m->interned.count++;
    }
    return (*slot)->id;
}

spvl_id spvl_intern(spvl_module *m, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count)
{
    uint32_t words[2 * SHORT_OPERAND_LIST];
    spvl_inst key = {.op = (uint16_t)op, .type = type, .args = words};
    if (count > SHORT_OPERAND_LIST)
        key = *spvl_new_inst(m, op, type, operands, count);
    else
        spvl_fill_operands(&key, operands, count);
    make_room(m);
    const spvl_inst *found = *find_slot(&m->interned, &key);
    return found ? found->id : spvl_intern_existing(m, spvl_add_global(m, op, type, operands, count));
}

spvl_inst *spvl_add_global(spvl_module *m, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count)
{
    spvl_inst *global = spvl_new_inst(m, op, type, operands, count);
    spvl_define(m, global);
    spvl_insert_before(&m->sections[SPVL_GLOBALS], global);
    return global;
}

spvl_inst *spvl_add_global_variable(spvl_module *m, SpvStorageClass storage, spvl_id pointee, spvl_id initializer)
{
    spvl_operand operands[] = {SPVL_LITERAL(storage), initializer};
    return spvl_add_global(m, SpvOpVariable, spvl_pointer_type(m, storage, pointee), operands, initializer ? 2 : 1);
}

spvl_inst *spvl_add_local_variable(spvl_module *m, spvl_function *f, spvl_id pointee)
{
    spvl_inst *variable = spvl_add_global_variable(m, SpvStorageClassFunction, pointee, 0);
    spvl_add_local(m, f, variable);
    return variable;
}

spvl_id spvl_void_type(spvl_module *m)
{
    return spvl_intern(m, SpvOpTypeVoid, 0, NULL, 0);
}

spvl_id spvl_bool_type(spvl_module *m)
{
    return spvl_intern(m, SpvOpTypeBool, 0, NULL, 0);
}

spvl_id spvl_uint_type(spvl_module *m, uint32_t width)
{
    return spvl_intern(m, SpvOpTypeInt, 0, SPVL_OPERANDS(SPVL_LITERAL(width), SPVL_LITERAL(0)));
}

spvl_id spvl_float_type(spvl_module *m, uint32_t width)
{
    return spvl_intern(m, SpvOpTypeFloat, 0, SPVL_OPERANDS(SPVL_LITERAL(width)));
}

spvl_id spvl_vector_type(spvl_module *m, spvl_id scalar, uint32_t lanes)
{
    return lanes == 1 ? scalar : spvl_intern(m, SpvOpTypeVector, 0, SPVL_OPERANDS(scalar, SPVL_LITERAL(lanes)));
}

spvl_id spvl_type_shaped_like(spvl_module *m, spvl_id scalar, spvl_id shape)
{
    return spvl_vector_type(m, scalar, spvl_lanes(m, shape));
}

spvl_id spvl_array_type(spvl_module *m, spvl_id element, uint32_t length)
{
    return spvl_intern(m, SpvOpTypeArray, 0, SPVL_OPERANDS(element, spvl_u32(m, length)));
}

spvl_id spvl_pointer_type(spvl_module *m, SpvStorageClass storage, spvl_id pointee)
{
    return spvl_intern(m, SpvOpTypePointer, 0, SPVL_OPERANDS(SPVL_LITERAL(storage), pointee));
}

spvl_id spvl_add_block_of(spvl_module *m, spvl_id array, uint32_t stride, SpvDecoration kind)
{
    spvl_decorate_with(m, array, SpvDecorationArrayStride, stride);
    spvl_id block = spvl_add_global(m, SpvOpTypeStruct, 0, SPVL_OPERANDS(array))->id;
    spvl_decorate(m, block, kind);
    spvl_set_member_offset(m, block, 0, 0);
    return block;
}

spvl_id spvl_add_word_buffer(spvl_module *m)
{
    spvl_id words = spvl_add_global(m, SpvOpTypeRuntimeArray, 0, SPVL_OPERANDS(spvl_uint_type(m, 32)))->id;
    spvl_id block = spvl_add_block_of(m, words, SPVL_WORD_SIZE, SpvDecorationBlock);
    return spvl_add_global_variable(m, SpvStorageClassStorageBuffer, block, 0)->id;
}

void spvl_update_function_type(spvl_module *m, spvl_function *f)
{
    spvl_operand *types = SPVL_NEW(&m->pass_arena, spvl_operand, f->params.count + 1);
    types[0] = f->def->type;
    SPVL_EACH (i, f->params)
        types[i + 1] = f->params.at[i]->type;
    f->def->args[1] = spvl_intern(m, SpvOpTypeFunction, 0, types, f->params.count + 1);
}

static void follow_type(spvl_module *m, spvl_inst *inst, void *context)
{
    (void)context;
    inst->type = spvl_resolve(m, inst->type);
}

void spvl_follow_replaced_types(spvl_module *m)
{
    /* SPIR-V forbids declaring these twice. A function's may be made of vectors. */
    static const SpvOp unique[] = {SpvOpTypeVector, SpvOpTypeFunction};
    for (size_t kind = 0; kind < SPVL_LENGTH(unique); kind++) {
        SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS]) {
            if (type->op != unique[kind])
                continue;
            spvl_operands operands = {0};
            spvl_push_operands(m, &m->pass_arena, &operands, type, 0, type->count);
            spvl_id same = spvl_intern(m, unique[kind], 0, operands.at, operands.count);
            if (same != type->id)
                spvl_replace(m, type, same);
        }
    }
    spvl_visit_values(m, follow_type, NULL);
    spvl_forget_layouts(m);
}

bool spvl_is_handle(const spvl_module *m, spvl_id type)
{
    SpvOp op = spvl_op_of(m, type);
    return op == SpvOpTypeImage || op == SpvOpTypeSampler || op == SpvOpTypeSampledImage ||
           op == SpvOpTypeAccelerationStructureKHR;
}

bool spvl_may_have_handles(const spvl_module *m)
{
    return spvl_may_have(m, SpvOpTypeImage) || spvl_may_have(m, SpvOpTypeSampler) ||
           spvl_may_have(m, SpvOpTypeAccelerationStructureKHR);
}

bool spvl_is_block(const spvl_module *m, spvl_id type)
{
    return spvl_find_decoration(m, type, SpvDecorationBlock) || spvl_find_decoration(m, type, SpvDecorationBufferBlock);
}

bool spvl_is_buffer_array(const spvl_module *m, spvl_id type)
{
    return spvl_is_array(m, type) && spvl_is_block(m, spvl_member_type(m, type, 0)) &&
           !SPVL_GET(m->is_plain_array, type);
}

uint32_t spvl_member_count(const spvl_module *m, spvl_id type)
{
    const spvl_inst *def = spvl_def(m, type);
    uint64_t length = 0;
    switch (def->op) {
    case SpvOpTypeStruct:
        return def->count;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        return def->args[1];
    case SpvOpTypeArray:
        return spvl_constant_bits(m, def->args[1], &length) ? (uint32_t)SPVL_MIN(length, UINT32_MAX) : 0;
    default:
        return 0;
    }
}

spvl_id spvl_member_type(const spvl_module *m, spvl_id composite, uint32_t index)
{
    const spvl_inst *def = spvl_def(m, composite);
    return spvl_arg(m, def, def->op == SpvOpTypeStruct ? index : 0);
}

static spvl_id splat_constant(spvl_module *m, spvl_id type, spvl_id lane)
{
    spvl_operand lanes[SPVL_MOST_LANES];
    for (uint32_t i = 0; i < SPVL_MOST_LANES; i++)
        lanes[i] = lane;
    return spvl_intern(m, SpvOpConstantComposite, type, lanes, spvl_lanes(m, type));
}

spvl_id spvl_constant(spvl_module *m, spvl_id type, uint64_t bits)
{
    const spvl_inst *def = spvl_def(m, type);
    if (def->op == SpvOpTypeVector)
        return splat_constant(m, type, spvl_constant(m, spvl_scalar_type(m, type), bits));
    if (def->op == SpvOpTypeBool)
        return spvl_intern(m, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type, NULL, 0);
    uint32_t width = def->args[0];
    bool is_signed = def->op == SpvOpTypeInt && def->args[1];
    bits = is_signed ? (uint64_t)spvl_sign_extend(bits, width) : spvl_low_bits(bits, width);
    spvl_operand words[] = {SPVL_LITERAL(bits), SPVL_LITERAL(bits >> 32)};
    return spvl_intern(m, SpvOpConstant, type, words, width > 32 ? 2 : 1);
}

spvl_id spvl_u32(spvl_module *m, uint32_t value)
{
    return spvl_intern(m, SpvOpConstant, spvl_uint_type(m, 32), SPVL_OPERANDS(SPVL_LITERAL(value)));
}

static bool is_plain_scalar(const spvl_module *m, spvl_id type)
{
    SpvOp op = spvl_op_of(m, type);
    return op == SpvOpTypeInt || op == SpvOpTypeFloat || op == SpvOpTypeBool;
}

spvl_id spvl_null(spvl_module *m, spvl_id type)
{
    return is_plain_scalar(m, type) ? spvl_constant(m, type, 0) : spvl_intern(m, SpvOpConstantNull, type, NULL, 0);
}

spvl_id spvl_undef(spvl_module *m, spvl_id type)
{
    return spvl_intern(m, SpvOpUndef, type, NULL, 0);
}

spvl_id spvl_add_spec_constant(spvl_module *m, uint32_t spec_id, uint32_t default_value)
{
    spvl_id type = spvl_uint_type(m, 32);
    spvl_id id = spvl_add_global(m, SpvOpSpecConstant, type, SPVL_OPERANDS(SPVL_LITERAL(default_value)))->id;
    spvl_decorate_with(m, id, SpvDecorationSpecId, spec_id);
    return id;
}

bool spvl_is_constant(const spvl_module *m, spvl_id id)
{
    SpvOp op = spvl_op_of(m, id);
    return op == SpvOpConstant || op == SpvOpConstantTrue || op == SpvOpConstantFalse || op == SpvOpConstantNull ||
           op == SpvOpConstantComposite;
}

bool spvl_constant_signed(const spvl_module *m, spvl_id id, int64_t *value)
{
    uint64_t bits = 0;
    if (!spvl_constant_bits(m, id, &bits) || !spvl_is_int(m, spvl_type_of(m, id)))
        return false;
    *value = spvl_sign_extend(bits, spvl_width(m, spvl_type_of(m, id)));
    return true;
}

bool spvl_constant_equals(const spvl_module *m, spvl_id id, uint64_t bits)
{
    uint64_t actual = 0;
    return spvl_constant_bits(m, id, &actual) && actual == bits;
}
