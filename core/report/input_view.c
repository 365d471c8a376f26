#include "core/report/input_view.h"

#include "core/io/input.h"
#include "core/ir/opcodes.h"
#include "core/report/report.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

/* Operands of debug instructions, after the set and the number. The first four are those of any declaration. */
enum { NAME, SOURCE = 2, LINE, COLUMN, DECLARED_GLOBAL = 7, DECLARED_FUNCTION = 9 };

static uint32_t debug_arg(spvl_input_inst inst, uint32_t i)
{
    return spvl_input_arg(inst, SPVL_EXT_FIRST_ARG + i);
}

static spvl_ext_set set_of(spvl_module *m, spvl_input_inst inst)
{
    spvl_input_inst import = spvl_input_def(m, inst.op == SpvOpExtInst ? inst.args[0] : 0);
    return import.op == SpvOpExtInstImport ? spvl_ext_set_named((const char *)import.args) : SPVL_EXT_NONE;
}

bool spvl_input_is_debug(spvl_module *m, spvl_input_inst inst, uint32_t instruction)
{
    if (inst.op != SpvOpExtInst || inst.args[1] != instruction)
        return false;
    spvl_ext_set set = set_of(m, inst);
    return set == SPVL_EXT_SHADER_DEBUG || set == SPVL_EXT_OPENCL_DEBUG;
}

/* The OpenCL set has literals where the non-semantic one has constants. */
static uint32_t debug_number(spvl_module *m, spvl_input_inst inst, uint32_t i)
{
    if (set_of(m, inst) == SPVL_EXT_OPENCL_DEBUG)
        return debug_arg(inst, i);
    spvl_input_inst constant = spvl_input_def(m, debug_arg(inst, i));
    return constant.op == SpvOpConstant ? constant.args[0] : 0;
}

static spvl_id file_of(spvl_module *m, spvl_id debug_source)
{
    return debug_arg(spvl_input_def(m, debug_source), 0);
}

static void declare(spvl_module *m, spvl_id id, spvl_input_inst description)
{
    if (id >= m->input_bound)
        return;
    spvl_declaration *declaration = SPVL_NEW(&m->arena, spvl_declaration, 1);
    *declaration = (spvl_declaration){spvl_input_string(m, debug_arg(description, NAME)),
                                      file_of(m, debug_arg(description, SOURCE)), debug_number(m, description, LINE),
                                      debug_number(m, description, COLUMN)};
    SPVL_SET(&m->arena, m->report->input_view->declarations, id, declaration);
}

static void find_declarations(spvl_module *m)
{
    SPVL_EACH_IN_INPUT (inst, m) {
        if (spvl_input_is_debug(m, inst, NonSemanticShaderDebugInfo100DebugGlobalVariable))
            declare(m, debug_arg(inst, DECLARED_GLOBAL), inst);
        else if (spvl_input_is_debug(m, inst, NonSemanticShaderDebugInfo100DebugFunction) &&
                 set_of(m, inst) == SPVL_EXT_OPENCL_DEBUG)
            declare(m, debug_arg(inst, DECLARED_FUNCTION), inst);
        else if (spvl_input_is_debug(m, inst, NonSemanticShaderDebugInfo100DebugDeclare) ||
                 spvl_input_is_debug(m, inst, NonSemanticShaderDebugInfo100DebugFunctionDefinition))
            declare(m, debug_arg(inst, 1), spvl_input_def(m, debug_arg(inst, 0)));
    }
}

spvl_input_view *spvl_view_input(spvl_module *m)
{
    if (m->report->input_view)
        return m->report->input_view;
    spvl_input_view *view = SPVL_NEW(&m->arena, spvl_input_view, 1);
    view->offset_of = SPVL_NEW(&m->arena, uint32_t, m->origins.count);
    view->origin_of = SPVL_NEW(&m->arena, uint32_t, m->input_bound + 1);
    bool has_debug_set = false;
    /* The reader may have stopped early, and then there are fewer origins than instructions. */
    size_t at = SPVL_HEADER_WORDS;
    for (view->end = 1; view->end < m->origins.count && at < m->input_word_count; at += m->input[at] >> 16) {
        spvl_id id = m->origins.at[view->end].id;
        view->origin_of[id] = id ? view->end : 0;
        view->offset_of[view->end++] = (uint32_t)at;
        has_debug_set |=
            (m->input[at] & 0xFFFF) == SpvOpExtInstImport && strstr((const char *)&m->input[at + 2], "DebugInfo");
    }
    m->report->input_view = view;
    if (has_debug_set)
        find_declarations(m);
    return view;
}

spvl_input_inst spvl_input_at(spvl_module *m, uint32_t origin)
{
    if (!origin)
        return (spvl_input_inst){.op = SpvOpNop};
    const spvl_origin *from = &m->origins.at[origin];
    const uint32_t *words = m->input + spvl_view_input(m)->offset_of[from->index + 1];
    bool has_type = from->id && words[1] != from->id;
    uint32_t first = 1 + (from->id != 0) + has_type;
    return (spvl_input_inst){words + first,  (words[0] >> 16) - first, (SpvOp)(words[0] & 0xFFFF),
                             from->id,       has_type ? words[1] : 0,  from->function,
                             from->index + 1};
}

spvl_input_inst spvl_input_def(spvl_module *m, spvl_id id)
{
    return spvl_input_at(m, id < m->input_bound ? spvl_view_input(m)->origin_of[id] : 0);
}

spvl_input_inst spvl_input_root(spvl_module *m, spvl_id pointer)
{
    enum { MOST_STEPS = 64 };
    spvl_input_inst def = spvl_input_def(m, pointer);
    for (int i = 0; i < MOST_STEPS && (spvl_op_is_chain(def.op) || spvl_op_converts(def.op)); i++)
        def = spvl_input_def(m, def.args[0]);
    return def;
}

const char *spvl_input_string(spvl_module *m, spvl_id id)
{
    spvl_input_inst string = spvl_input_def(m, id);
    return string.op == SpvOpString ? (const char *)string.args : NULL;
}

spvl_declaration spvl_source_position(spvl_module *m, uint32_t origin)
{
    const spvl_origin *from = &m->origins.at[origin];
    const spvl_declaration *declared = from->id ? SPVL_GET(spvl_view_input(m)->declarations, from->id) : NULL;
    if (declared && declared->line)
        return *declared;
    const spvl_markers markers = from->markers ? *from->markers : (spvl_markers){0};
    if (markers.debug_line) {
        /* Its operands are the source, the first and last line, and the first and last column. */
        spvl_input_inst line = spvl_input_at(m, markers.debug_line->origin);
        return (spvl_declaration){NULL, file_of(m, debug_arg(line, 0)), debug_number(m, line, 1),
                                  debug_number(m, line, 3)};
    }
    const uint32_t *args = markers.line ? markers.line->args : (const uint32_t[3]){0};
    return (spvl_declaration){NULL, args[0], args[1], args[2]};
}

const char *spvl_debug_name(spvl_module *m, spvl_id id)
{
    const spvl_declaration *declared = id ? SPVL_GET(spvl_view_input(m)->declarations, id) : NULL;
    return declared && declared->name && declared->name[0] ? declared->name : NULL;
}
