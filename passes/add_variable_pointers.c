/* add-variable-pointers: declares the weakest capability that the module's pointers need, which is usually none. */
#include "passes/passes.h"

#include "core/analysis/rules.h"
#include "core/ir/header.h"
#include "core/report/report.h"
#include "core/report/spirv_names.h"

void spvl_add_variable_pointers(spvl_module *m)
{
    static const char extension[] = "SPV_KHR_variable_pointers";
    const spvl_inst *cause = NULL;
    spvl_pointer_level level = spvl_needed_pointer_level(m, &cause);
    bool is_full = level == SPVL_FULL_VARIABLE_POINTERS;
    bool had_any = spvl_has_capability(m, SpvCapabilityVariablePointers) ||
                   spvl_has_capability(m, SpvCapabilityVariablePointersStorageBuffer);
    spvl_remove_capability(m, SpvCapabilityVariablePointers);
    spvl_remove_capability(m, SpvCapabilityVariablePointersStorageBuffer);
    if (level == SPVL_NO_VARIABLE_POINTERS || spvl_option(m, SPVL_FLAG_NO_VARIABLE_POINTERS)) {
        if (had_any)
            SPVL_RECORD(m, NULL, "removed-capability", "removed the variable pointers capability, which nothing needs");
        /* The extension also brings the StorageBuffer class. */
        if (spvl_has_extension(m, extension))
            spvl_add_extension_before(m, "SPV_KHR_storage_buffer_storage_class", SPVL_SPIRV(1, 3));
        spvl_remove_extension(m, extension);
        return;
    }
    SpvCapability capability = is_full ? SpvCapabilityVariablePointers : SpvCapabilityVariablePointersStorageBuffer;
    spvl_add_capability(m, capability, cause);
    spvl_add_extension_before(m, extension, SPVL_SPIRV(1, 3));
    SPVL_RECORD(m, cause, "added-capability", "declared %s, since a pointer here is chosen at run time %s",
                spvl_capability_name(capability),
                is_full ? "among buffers or Workgroup variables" : "within one storage buffer");
}
