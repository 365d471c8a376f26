/* Scopes and memory semantics. Where the two models differ, or a frontend says too little, this orders more. */
#include "passes/opencl/synchronization.h"

#include "core/analysis/interface.h"
#include "core/build/builder.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

enum {
    ACQUIRE = SpvMemorySemanticsAcquireMask,
    RELEASE = SpvMemorySemanticsReleaseMask,
    ACQUIRE_RELEASE = SpvMemorySemanticsAcquireReleaseMask,
    BUFFERS = SpvMemorySemanticsUniformMemoryMask,
    WORKGROUP = SpvMemorySemanticsWorkgroupMemoryMask,
    IMAGES = SpvMemorySemanticsImageMemoryMask,
};

/* An operand that is not a constant may hold anything. */
static uint32_t operand_or(const spvl_module *m, const spvl_inst *inst, uint32_t index, uint32_t otherwise)
{
    uint64_t value = otherwise;
    spvl_constant_bits(m, inst->args[index], &value);
    return (uint32_t)value;
}

/* Some of ACQUIRE and RELEASE. */
static uint32_t directions_of(const spvl_module *m, const spvl_inst *inst, uint32_t index)
{
    uint32_t semantics = operand_or(m, inst, index, ACQUIRE_RELEASE);
    bool is_both = semantics & (ACQUIRE_RELEASE | SpvMemorySemanticsSequentiallyConsistentMask);
    return is_both ? ACQUIRE | RELEASE : semantics & (ACQUIRE | RELEASE);
}

/* Vulkan ignores CrossWorkgroupMemory. clang 22 names no memory when a barrier's flags are not constant. */
static uint32_t memory_of(const spvl_module *m, const spvl_inst *inst, uint32_t index)
{
    uint32_t semantics = operand_or(m, inst, index, BUFFERS | WORKGROUP | IMAGES);
    uint32_t memory = (semantics & (BUFFERS | WORKGROUP | IMAGES)) |
                      (semantics & SpvMemorySemanticsCrossWorkgroupMemoryMask ? BUFFERS : 0);
    return memory ? memory : BUFFERS | WORKGROUP;
}

static spvl_id semantics_for(spvl_module *m, uint32_t directions, uint32_t memory)
{
    return spvl_u32(m, directions ? (directions == (ACQUIRE | RELEASE) ? ACQUIRE_RELEASE : directions) | memory : 0);
}

/* Frontends give OpenCL 1's atomics Workgroup scope, though those on global memory hold across the device. */
static void translate_atomic(spvl_module *m, spvl_inst *atomic)
{
    bool is_local = spvl_storage_class(m, spvl_arg_type(m, atomic, 0)) == SpvStorageClassWorkgroup;
    uint32_t directions = directions_of(m, atomic, 2),
             memory = memory_of(m, atomic, 2) | (is_local ? WORKGROUP : BUFFERS);
    if (atomic->op == SpvOpAtomicCompareExchange) {
        uint32_t on_failure = directions_of(m, atomic, 3) & ACQUIRE;
        directions |= on_failure;
        atomic->args[3] = semantics_for(m, on_failure, memory);
    }
    directions &= atomic->op == SpvOpAtomicLoad    ? ACQUIRE
                  : atomic->op == SpvOpAtomicStore ? RELEASE
                                                   : ACQUIRE | RELEASE;
    atomic->args[1] = spvl_u32(m, is_local ? SpvScopeWorkgroup : SpvScopeDevice);
    atomic->args[2] = semantics_for(m, directions, memory);
}

/* OpenCL 1 programs pair mem_fence with atomics to pass data between work-groups, whatever scope it was given. */
static void translate_barrier(spvl_module *m, spvl_inst *barrier)
{
    uint32_t scope_index = barrier->op == SpvOpControlBarrier, memory = memory_of(m, barrier, scope_index + 1);
    bool is_wide =
        barrier->op == SpvOpMemoryBarrier || operand_or(m, barrier, scope_index, SpvScopeDevice) <= SpvScopeDevice;
    barrier->args[scope_index] = spvl_u32(m, is_wide && memory != WORKGROUP ? SpvScopeDevice : SpvScopeWorkgroup);
    barrier->args[scope_index + 1] = semantics_for(m, ACQUIRE | RELEASE, memory);
}

static void require_subgroups(spvl_module *m, const spvl_inst *inst)
{
    if (m->options->target->newest_spirv < SPVL_SPIRV(1, 3)) {
        spvl_error(m, "unsupported", inst, "sub-group functions need Vulkan 1.1 or later");
        return;
    }
    m->version = SPVL_MAX(m->version, SPVL_SPIRV(1, 3));
    spvl_add_capability(m, SpvCapabilityGroupNonUniform, inst);
    if (inst->op >= SpvOpGroupNonUniformAll && inst->op <= SpvOpGroupNonUniformAllEqual)
        spvl_add_capability(m, SpvCapabilityGroupNonUniformVote, inst);
    else if (inst->op == SpvOpGroupNonUniformShuffle)
        spvl_add_capability(m, SpvCapabilityGroupNonUniformShuffle, inst);
    else if (inst->op >= SpvOpGroupNonUniformIAdd && inst->op <= SpvOpGroupNonUniformLogicalXor)
        spvl_add_capability(m, SpvCapabilityGroupNonUniformArithmetic, inst);
}

void spvl_translate_synchronization(spvl_module *m, spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    if (op == SpvOpGroupNonUniformBroadcast && !spvl_is_constant(m, inst->args[2]))
        inst->op = SpvOpGroupNonUniformShuffle;
    if (spvl_op_is_atomic(op))
        translate_atomic(m, inst);
    else if (op == SpvOpControlBarrier || op == SpvOpMemoryBarrier)
        translate_barrier(m, inst);
    if (!spvl_op_is_collective(op) || op >= SpvOpSubgroupBallotKHR)
        return;
    uint32_t scope = operand_or(m, inst, 0, SpvScopeCrossDevice);
    inst->args[0] = spvl_u32(m, scope);
    if (scope == SpvScopeSubgroup)
        require_subgroups(m, inst);
    else if (op != SpvOpControlBarrier || scope != SpvScopeWorkgroup)
        spvl_error(m, "unsupported", inst, "%s has an execution scope that Vulkan lacks, or that is not a constant",
                   spvl_op_name(m, op));
}

static bool is_buffer_access(const spvl_module *m, const spvl_inst *inst)
{
    if (inst->op != SpvOpLoad && inst->op != SpvOpStore)
        return false;
    SpvStorageClass storage = spvl_storage_class(m, spvl_arg_type(m, inst, 0));
    return storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassPhysicalStorageBuffer;
}

static bool shares_buffers(const spvl_module *m, const spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f) {
        bool orders =
            inst->op == SpvOpControlBarrier || inst->op == SpvOpMemoryBarrier || spvl_op_is_atomic((SpvOp)inst->op);
        if (orders && operand_or(m, inst, inst->op == SpvOpMemoryBarrier ? 1 : 2, 0) & BUFFERS)
            return true;
        if (is_buffer_access(m, inst) && spvl_memory_access_of(m, inst, 0).mask & SpvMemoryAccessVolatileMask)
            return true;
    }
    return false;
}

/* Memory that is reached by device address has no variable to decorate. A volatile access is coherent too. */
static void make_device_accesses_volatile(spvl_module *m, const spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f) {
        uint32_t mask_index = inst->op == SpvOpLoad ? 1 : 2;
        if (is_buffer_access(m, inst) && !spvl_is_logical_pointer(m, spvl_arg_type(m, inst, 0)) &&
            inst->count > mask_index)
            inst->args[mask_index] |= SpvMemoryAccessVolatileMask;
    }
}

static void make_coherent(spvl_module *m, const spvl_call_graph *graph, spvl_function *kernel)
{
    spvl_functions tree = spvl_call_tree(m, graph, kernel);
    bool is_needed = false;
    SPVL_EACH (i, tree)
        is_needed = is_needed || shares_buffers(m, tree.at[i]);
    if (!is_needed)
        return;
    spvl_insts variables = spvl_variables_used(m, graph, kernel);
    SPVL_EACH (i, variables) {
        const spvl_inst *variable = variables.at[i];
        if (variable->args[0] == SpvStorageClassStorageBuffer &&
            !spvl_find_decoration(m, variable->id, SpvDecorationNonWritable))
            spvl_decorate(m, variable->id, SpvDecorationCoherent);
    }
    SPVL_EACH (i, tree)
        make_device_accesses_volatile(m, tree.at[i]);
}

void spvl_make_buffers_coherent(spvl_module *m)
{
    spvl_call_graph graph = spvl_build_call_graph(m);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        make_coherent(m, &graph, spvl_entry_function(m, entry_point));
}
