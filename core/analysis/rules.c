#include "core/analysis/rules.h"

#include "core/analysis/interface.h"
#include "core/analysis/structure.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/report/report.h"
#include "core/report/spirv_names.h"

void spvl_note_irregularity(spvl_module *m, uint32_t origin, const char *message)
{
    SPVL_PUSH(&m->report->arena, m->report->irregularities, (spvl_irregularity){message, origin});
}

void spvl_violate(spvl_checker *c, const char *code, const spvl_inst *at, const char *format, ...)
{
    if (c->most == 0)
        return;
    c->most--;
    va_list arguments;
    va_start(arguments, format);
    spvl_violation violation = {code, spvl_vformat(&c->m->pass_arena, format, arguments), at ? at->origin : 0};
    va_end(arguments);
    SPVL_PUSH(&c->m->pass_arena, c->verdict.violations, violation);
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool spvl_vulkan_has_capability(const spvl_module *m, SpvCapability capability)
{
    static const SpvCapability opencl_only[] = {
        SpvCapabilityAddresses,      SpvCapabilityLinkage,          SpvCapabilityKernel,
        SpvCapabilityVector16,       SpvCapabilityFloat16Buffer,    SpvCapabilityImageBasic,
        SpvCapabilityImageReadWrite, SpvCapabilityImageMipmap,      SpvCapabilityPipes,
        SpvCapabilityGroups,         SpvCapabilityDeviceEnqueue,    SpvCapabilityLiteralSampler,
        SpvCapabilityGenericPointer, SpvCapabilitySubgroupDispatch, SpvCapabilityNamedBarrier,
        SpvCapabilityPipeStorage,    SpvCapabilityBitInstructions,
    };
    /* AMD's ballot extension brings the Groups capability to Vulkan. */
    if (capability == SpvCapabilityGroups && spvl_has_extension(m, "SPV_AMD_shader_ballot"))
        return true;
    for (size_t i = 0; i < SPVL_LENGTH(opencl_only); i++)
        if (capability == opencl_only[i])
            return false;
    return capability == SpvCapabilityIntegerFunctions2INTEL || !ends_with(spvl_capability_name(capability), "INTEL");
}

bool spvl_vulkan_has_extension(const char *name)
{
    if (strstr(name, "SPV_INTEL_") == name)
        return strcmp(name, "SPV_INTEL_shader_integer_functions2") == 0;
    return strcmp(name, "SPV_KHR_no_integer_wrap_decoration") != 0 && strcmp(name, "SPV_KHR_linkonce_odr") != 0 &&
           strcmp(name, "SPV_KHR_bit_instructions") != 0 && strcmp(name, "SPV_EXT_optnone") != 0;
}

static void check_models(spvl_checker *c)
{
    const spvl_module *m = c->m;
    if (m->version > m->options->target->newest_spirv)
        spvl_violate(c, "spirv-version", NULL, "the module is SPIR-V 1.%u, which is too new for %s",
                     m->version >> 8 & 0xFF, m->options->target->name);
    if (m->addressing == SpvAddressingModelPhysical32 || m->addressing == SpvAddressingModelPhysical64)
        spvl_violate(c, "physical-addressing", NULL, "the addressing model is Physical%u", 8 * spvl_pointer_size(m));
    if (spvl_is_kernel(m))
        spvl_violate(c, "kernel-module", NULL, "the module has OpenCL's memory model and Kernel entry points");
    if (!spvl_has_entry_point(m, NULL))
        spvl_violate(c, "no-entry-point", NULL, "the module has no entry point");
}

static void check_declarations(spvl_checker *c)
{
    spvl_module *m = c->m;
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_CAPABILITIES]) {
        SpvCapability capability = (SpvCapability)inst->args[0];
        bool is_variable =
            capability == SpvCapabilityVariablePointers || capability == SpvCapabilityVariablePointersStorageBuffer;
        if (is_variable && spvl_option(m, SPVL_FLAG_NO_VARIABLE_POINTERS))
            spvl_violate(c, "variable-pointer", inst, "the module declares %s, which was ruled out",
                         spvl_capability_name(capability));
        else if (!spvl_vulkan_has_capability(m, capability))
            spvl_violate(c, "opencl-only", inst, "Vulkan has no %s capability", spvl_capability_name(capability));
    }
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_EXTENSIONS])
        if (!spvl_vulkan_has_extension(spvl_string_arg(inst, 0)))
            spvl_violate(c, "opencl-only", inst, "Vulkan does not accept the extension %s", spvl_string_arg(inst, 0));
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_IMPORTS])
        if (spvl_ext_set_named(spvl_string_arg(inst, 0)) == SPVL_EXT_OPENCL)
            spvl_violate(c, "opencl-only", inst, "Vulkan has no OpenCL.std instructions");
}

static void check_type(spvl_checker *c, const spvl_inst *type)
{
    if (type->op == SpvOpTypePointer &&
        (type->args[0] == SpvStorageClassCrossWorkgroup || type->args[0] == SpvStorageClassGeneric ||
         type->args[0] == SpvStorageClassCodeSectionINTEL))
        spvl_violate(c, "opencl-only", type, "Vulkan has no %s storage class",
                     spvl_storage_class_name((SpvStorageClass)type->args[0]));
    else if (type->op == SpvOpTypeVector && type->args[1] > 4)
        spvl_violate(c, "opencl-only", type, "Vulkan has no vectors of %u lanes", type->args[1]);
    else if (type->op == SpvOpTypeInt && (type->args[0] < 8 || type->args[0] & (type->args[0] - 1)))
        spvl_violate(c, "opencl-only", type, "Vulkan has no %u-bit integers", type->args[0]);
    else if ((type->op >= SpvOpTypeEvent && type->op <= SpvOpTypePipe) || type->op == SpvOpTypeOpaque ||
             type->op == SpvOpTypePipeStorage || type->op == SpvOpTypeNamedBarrier)
        spvl_violate(c, "opencl-only", type, "Vulkan has no %s", spvl_op_name(c->m, (SpvOp)type->op));
}

static void check_function(spvl_checker *c, spvl_function *f)
{
    if (!f->first)
        spvl_violate(c, "unresolved-import", f->def, "the function %s has no body", spvl_describe(c->m, f->def));
    else if (!spvl_is_structured(c->m, f))
        spvl_violate(c, "unstructured", f->def, "the control flow of %s is not structured",
                     spvl_describe(c->m, f->def));
    spvl_check_pointers_in(c, f);
}

static void check_calls(spvl_checker *c)
{
    spvl_module *m = c->m;
    if (m->is_free_of_recursion)
        return;
    spvl_call_graph graph = spvl_build_call_graph(m);
    SPVL_EACH (i, graph.back_calls)
        spvl_violate(c, "recursion", graph.back_calls.at[i], "the call to %s is recursive",
                     spvl_describe(m, spvl_callee(m, graph.back_calls.at[i])->def));
}

static void check_interfaces(spvl_checker *c)
{
    spvl_module *m = c->m;
    spvl_interface_finder finder = spvl_start_finding_interfaces(m);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        spvl_insts unlisted = spvl_unlisted_variables(&finder, entry_point);
        if (unlisted.count)
            spvl_violate(c, "irregular-form", entry_point, "the entry point %s does not list the variable %s",
                         spvl_entry_name(entry_point), spvl_describe(m, unlisted.at[0]));
    }
}

static spvl_pointer_level declared_level(const spvl_module *m)
{
    if (spvl_option(m, SPVL_FLAG_NO_VARIABLE_POINTERS))
        return SPVL_NO_VARIABLE_POINTERS;
    if (spvl_has_capability(m, SpvCapabilityVariablePointers))
        return SPVL_FULL_VARIABLE_POINTERS;
    return spvl_has_capability(m, SpvCapabilityVariablePointersStorageBuffer) ? SPVL_STORAGE_BUFFER_POINTERS
                                                                              : SPVL_NO_VARIABLE_POINTERS;
}

spvl_verdict spvl_check_rules(spvl_module *m, uint32_t most)
{
    spvl_checker c = {.m = m, .most = most, .declared_level = declared_level(m)};
    SPVL_EACH (i, m->report->irregularities)
        spvl_violate(&c, "irregular-form", &(spvl_inst){.origin = m->report->irregularities.at[i].origin}, "%s",
                     m->report->irregularities.at[i].message);
    check_models(&c);
    check_declarations(&c);
    for (spvl_inst *list = &m->sections[SPVL_GLOBALS], *global = list->next; c.most && global != list;
         global = global->next) {
        check_type(&c, global);
        if (global->op != SpvOpExtInst)
            spvl_check_pointer_rules(&c, global);
    }
    for (spvl_function *f = m->first_function; f && c.most; f = f->next)
        check_function(&c, f);
    if (c.most)
        spvl_check_buffer_choices(&c);
    if (c.most)
        check_calls(&c);
    if (c.most)
        check_interfaces(&c);
    return c.verdict;
}
