/* The built-in functions that a frontend leaves as imports, known by their mangled names. */
#include "core/analysis/call_graph.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/opencl/images.h"
#include "passes/opencl/lowering.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct import {
    const spvl_operation *o;
    const char *name;       /* As OpenCL C spells it. */
    const char *parameters; /* Still mangled. */
    uint32_t count;         /* Of arguments. */
    spvl_id result;
} import;

/* Reads an Itanium name: its length, then that many letters. */
static const char *skip_name(const char *mangled, const char **name)
{
    char *start = NULL;
    size_t length = isdigit((unsigned char)*mangled) ? strtoul(mangled, &start, 10) : 0;
    *name = start ? start : mangled;
    return *name + strnlen(*name, length);
}

static bool has_unsigned_first_parameter(const import *call)
{
    const char *at = call->parameters, *qualifier = NULL;
    while (*at && strchr("PUVKr", *at))
        at = *at == 'U' ? skip_name(at + 1, &qualifier) : at + 1;
    return *at && strchr("htjm", *at);
}

static bool take_prefix(const char **text, const char *prefix)
{
    bool has_it = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
}

static spvl_id argument(const import *call, uint32_t index)
{
    return index < call->count ? spvl_arg(call->o->b->m, call->o->inst, index + 1) : 0;
}

/* ---- Atomics ---- */

typedef struct atomic_function {
    const char *name;
    uint16_t op, unsigned_op, float_op;
    uint8_t values; /* The arguments between the pointer and the memory order. */
} atomic_function;

static const atomic_function ATOMICS[] = {
    {"add", SpvOpAtomicIAdd, SpvOpAtomicIAdd, SpvOpAtomicFAddEXT, 1},
    {"sub", SpvOpAtomicISub, SpvOpAtomicISub, SpvOpAtomicFAddEXT, 1},
    {"min", SpvOpAtomicSMin, SpvOpAtomicUMin, SpvOpAtomicFMinEXT, 1},
    {"max", SpvOpAtomicSMax, SpvOpAtomicUMax, SpvOpAtomicFMaxEXT, 1},
    {"and", SpvOpAtomicAnd, SpvOpAtomicAnd, 0, 1},
    {"or", SpvOpAtomicOr, SpvOpAtomicOr, 0, 1},
    {"xor", SpvOpAtomicXor, SpvOpAtomicXor, 0, 1},
    {"inc", SpvOpAtomicIIncrement, SpvOpAtomicIIncrement, 0, 0},
    {"dec", SpvOpAtomicIDecrement, SpvOpAtomicIDecrement, 0, 0},
    {"xchg", SpvOpAtomicExchange, SpvOpAtomicExchange, SpvOpAtomicExchange, 1},
    {"cmpxchg", SpvOpAtomicCompareExchange, SpvOpAtomicCompareExchange, 0, 2},
};

static const atomic_function *find_atomic(const char *name)
{
    for (size_t i = 0; i < SPVL_LENGTH(ATOMICS); i++) {
        const char *rest = name;
        if (take_prefix(&rest, ATOMICS[i].name) && (!*rest || strcmp(rest, "_explicit") == 0))
            return &ATOMICS[i];
    }
    return NULL;
}

/* OpenCL 1's atomics are relaxed. For the atomic_fetch family, any order but relaxed is taken as the strongest. */
static bool lower_atomic(import *call)
{
    spvl_builder *b = call->o->b;
    spvl_module *m = b->m;
    const char *name = call->name;
    bool is_fetch = take_prefix(&name, "atomic_fetch_");
    if (!is_fetch && !take_prefix(&name, "atomic_") && !take_prefix(&name, "atom_"))
        return false;
    const atomic_function *function = find_atomic(name);
    spvl_id type = call->o->type, value = argument(call, 1);
    if (!function || !spvl_is_pointer(m, TYPE_OF(call->o->x)) || !spvl_is_numeric(m, type) ||
        (function->values && (TYPE_OF(value) != type || TYPE_OF(argument(call, function->values)) != type)))
        return false;
    SpvOp op = spvl_is_float(m, type)               ? function->float_op
               : has_unsigned_first_parameter(call) ? function->unsigned_op
                                                    : function->op;
    if (!op)
        return false;
    if (op == SpvOpAtomicFAddEXT && function->op == SpvOpAtomicISub)
        value = SPVL_OP(b, SpvOpFNegate, value);

    bool is_ordered = is_fetch && !spvl_constant_equals(m, argument(call, 2), 0);
    spvl_id semantics = spvl_u32(m, is_ordered ? SpvMemorySemanticsSequentiallyConsistentMask : 0);
    spvl_operand operands[] = {spvl_point_at(b, call->o->x, type),        spvl_u32(m, SpvScopeDevice), semantics,
                               function->values == 2 ? semantics : value, argument(call, 2),           value};
    spvl_inst *atomic = spvl_emit(b, op, type, operands, function->values == 2 ? 6 : 3 + function->values);
    call->result = atomic->id;
    spvl_simplify_atomic(m, atomic);
    return true;
}

/* ---- Fences and barriers ---- */

enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2, IMAGE_FENCE = 4 };

static spvl_id semantics_of_fence(spvl_module *m, spvl_id flags)
{
    uint64_t known = LOCAL_FENCE | GLOBAL_FENCE | IMAGE_FENCE;
    spvl_constant_bits(m, flags, &known);
    return spvl_u32(m, SpvMemorySemanticsAcquireReleaseMask |
                           (known & LOCAL_FENCE ? SpvMemorySemanticsWorkgroupMemoryMask : 0) |
                           (known & GLOBAL_FENCE ? SpvMemorySemanticsCrossWorkgroupMemoryMask : 0) |
                           (known & IMAGE_FENCE ? SpvMemorySemanticsImageMemoryMask : 0));
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

static bool lower_fence(import *call)
{
    static const char *const fences[] = {"mem_fence", "read_mem_fence", "write_mem_fence", "atomic_work_item_fence",
                                         NULL};
    static const char *const barriers[] = {"barrier", "work_group_barrier", "sub_group_barrier", NULL};
    spvl_builder *b = call->o->b;
    spvl_module *m = b->m;
    if (spvl_op_of(m, call->o->type) != SpvOpTypeVoid)
        return false;
    spvl_id semantics = semantics_of_fence(m, call->o->x);
    if (is_one_of(call->name, fences))
        SPVL_EMIT(b, SpvOpMemoryBarrier, 0, spvl_u32(m, SpvScopeDevice), semantics);
    else if (is_one_of(call->name, barriers))
        SPVL_EMIT(b, SpvOpControlBarrier, 0, spvl_u32(m, call->name[0] == 's' ? SpvScopeSubgroup : SpvScopeWorkgroup),
                  spvl_u32(m, call->count > 1 ? SpvScopeDevice : SpvScopeWorkgroup), semantics);
    else
        return false;
    return true;
}

/* ---- Address spaces ---- */

static spvl_id cast_if_in(spvl_builder *b, spvl_id pointer, SpvStorageClass storage)
{
    spvl_id type = spvl_pointer_type(b->m, storage, spvl_pointee(b->m, TYPE_OF(pointer)));
    return SPVL_BUILD(b, SpvOpGenericCastToPtrExplicit, type, pointer, SPVL_LITERAL(storage));
}

spvl_id spvl_fence_of_pointer(spvl_builder *b, spvl_id generic_pointer)
{
    spvl_id local = cast_if_in(b, generic_pointer, SpvStorageClassWorkgroup);
    return SELECT(IS(PtrNotEqual, local, spvl_null(b->m, TYPE_OF(local))),
                  spvl_u32(b->m, SpvMemorySemanticsWorkgroupMemoryMask),
                  spvl_u32(b->m, SpvMemorySemanticsCrossWorkgroupMemoryMask));
}

static bool lower_address_space_query(import *call)
{
    static const char *const casts[] = {"__to_global", "__to_local", "__to_private", NULL};
    spvl_builder *b = call->o->b;
    spvl_id type = call->o->type, pointer = call->o->x;
    if (!spvl_is_pointer(b->m, TYPE_OF(pointer)))
        return false;
    if (is_one_of(call->name, casts) && spvl_is_pointer(b->m, type))
        call->result = spvl_cast_pointer(b, cast_if_in(b, pointer, spvl_storage_class(b->m, type)), type);
    else if (strcmp(call->name, "get_fence") == 0 && type == spvl_uint_type(b->m, 32))
        call->result = SHR_K(spvl_fence_of_pointer(b, pointer), SpvMemorySemanticsWorkgroupMemoryShift);
    return call->result;
}

/* ---- Images ---- */

static spvl_id read_half_image(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (spvl_op_of(b->m, TYPE_OF(o->y)) != SpvOpTypeSampler)
        return o->y ? SPVL_BUILD(b, SpvOpImageRead, o->type, o->x, o->y) : 0;
    spvl_id pair_type = spvl_intern(b->m, SpvOpTypeSampledImage, 0, SPVL_OPERANDS(TYPE_OF(o->x)));
    return o->z ? SPVL_BUILD(b, SpvOpImageSampleExplicitLod, o->type,
                             SPVL_BUILD(b, SpvOpSampledImage, pair_type, o->x, o->y), o->z,
                             SPVL_LITERAL(SpvImageOperandsLodMask), spvl_null(b->m, spvl_float_type(b->m, 32)))
                : 0;
}

static bool lower_image_function(import *call)
{
    spvl_builder *b = call->o->b;
    spvl_id type = call->o->type, image = call->o->x;
    if (spvl_op_of(b->m, TYPE_OF(image)) != SpvOpTypeImage)
        return false;
    if (strcmp(call->name, "read_imageh") == 0)
        call->result = read_half_image(call->o);
    else if (type != spvl_uint_type(b->m, 32))
        return false;
    else if (strcmp(call->name, "get_image_channel_order") == 0)
        call->result = ADD_K(SPVL_BUILD(b, SpvOpImageQueryOrder, type, image), SPVL_FIRST_CHANNEL_ORDER);
    else if (strcmp(call->name, "get_image_channel_data_type") == 0)
        call->result = ADD_K(SPVL_BUILD(b, SpvOpImageQueryFormat, type, image), SPVL_FIRST_CHANNEL_DATA_TYPE);
    return call->result;
}

spvl_id spvl_import_rule(const spvl_operation *o)
{
    spvl_module *m = o->b->m;
    const spvl_inst *callee = spvl_callee(m, o->inst)->def;
    const char *linkage = spvl_linkage_name(m, callee->id, SpvLinkageTypeImport);
import call = {.o = o, .name = linkage ? linkage:spvl_describe(m, callee), .parameters = "", .count = o->inst->count - 1U };
    const char *mangled = call.name, *start = NULL;
    if (take_prefix(&mangled, "_Z") && isdigit((unsigned char)*mangled)) {
        call.parameters = skip_name(mangled, &start);
        call.name = spvl_format(&m->pass_arena, "%.*s", (int)(call.parameters - start), start);
    }
    if (!lower_atomic(&call) && !lower_fence(&call) && !lower_address_space_query(&call) &&
        !lower_image_function(&call)) {
        spvl_error(m, "unresolved-import", o->inst, "%s is declared but not defined", call.name);
        return o->inst->id;
    }
    SPVL_RECORD(m, o->inst, "lowered-builtin", "lowered the imported function %s", call.name);
    return call.result;
}
