/* avoid-optional-integers: does without 8-, 16- and 64-bit integers in a kernel whose buffers hold none.
 *
 * Frontends bring them in unasked: a bool is a byte, a size_t is 64 bits wide, and LLVM narrows what it can. Each is a
 * device feature that many phones lack. A width goes only if all its uses can go, since one would ask for the feature.
 */
#include "passes/opencl/optional_integers.h"

#include "core/build/simplify.h"
#include "core/ir/layout.h"
#include "core/ir/opcodes.h"
#include "core/report/report.h"
#include "passes/opencl/opencl.h"
#include "passes/opencl/widen.h"

/* A variable of narrow integers takes up to four times the room afterwards. */
enum { LARGEST_WIDENED_VARIABLE = 256 };

typedef struct survey {
    uint32_t width;
    bool is_used, must_stay;
} survey;

bool spvl_involves_integers_of(const spvl_module *m, const spvl_inst *inst, uint32_t width)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        if (spvl_is_int_of_width(m, spvl_arg_type(m, inst, i), width))
            return true;
    return spvl_is_int_of_width(m, inst->type, width);
}

bool spvl_only_carries(const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    return op == SpvOpUndef || op == SpvOpConstant || op == SpvOpConstantComposite || op == SpvOpConstantNull ||
           (op >= SpvOpFunction && op <= SpvOpVariable) || op == SpvOpLoad || op == SpvOpStore || op == SpvOpPhi ||
           op == SpvOpReturnValue || (op >= SpvOpVectorExtractDynamic && op <= SpvOpCopyObject && inst->block);
}

static bool must_keep_its_bytes(spvl_module *m, const spvl_inst *variable, uint32_t width)
{
    spvl_id type = spvl_pointee(m, variable->type);
    if (!spvl_holds(m, type, width == 8 ? SPVL_HOLDS_8_BITS : width == 16 ? SPVL_HOLDS_16_BITS : SPVL_HOLDS_LONG))
        return false;
    if (variable->args[0] == SpvStorageClassFunction || variable->args[0] == SpvStorageClassPrivate)
        return width < 32 && spvl_size_of(m, type) > LARGEST_WIDENED_VARIABLE;
    return width < 32 || variable->args[0] != SpvStorageClassWorkgroup;
}

static void visit(spvl_module *m, spvl_inst *inst, void *context)
{
    survey *s = context;
    if (s->must_stay)
        return;
    if (inst->op == SpvOpVariable)
        s->must_stay = must_keep_its_bytes(m, inst, s->width);
    else if (inst->op == SpvOpTypePointer)
        s->must_stay = inst->args[0] == SpvStorageClassPhysicalStorageBuffer;
    else if (spvl_involves_integers_of(m, inst, s->width) && !spvl_is_debug_inst(m, inst))
        s->must_stay = s->width == 64 ? !spvl_works_on_pairs(m, inst) : !spvl_works_in_words(m, inst);
}

static bool can_go(spvl_module *m, uint32_t width)
{
    survey s = {.width = width};
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS])
        s.is_used |= type->op == SpvOpTypeInt && type->args[0] == width;
    if (s.is_used)
        spvl_visit_values(m, visit, &s);
    return s.is_used && !s.must_stay;
}

void spvl_avoid_optional_integers(spvl_module *m)
{
    static const uint32_t widths[] = {64, 8, 16};
    bool has_changed = false;
    for (size_t i = 0; i < SPVL_LENGTH(widths); i++) {
        if (!can_go(m, widths[i]))
            continue;
        SPVL_RECORD(m, NULL, "avoided-integers", "computed %u-bit integers in 32-bit words", widths[i]);
        if (widths[i] == 64)
            spvl_make_longs_pairs(m);
        else
            spvl_hold_in_words(m, widths[i]);
        has_changed = true;
    }
    if (has_changed)
        spvl_simplify_module(m);
}
