/* The passes. pipeline.c says in which order they run. Each takes and leaves blocks in order (core/analysis/cfg.h). */
#pragma once

#include "core/ir/module.h"

void spvl_normalize(spvl_module *m);
void spvl_resolve_indirect_calls(spvl_module *m);
void spvl_remove_recursion(spvl_module *m);
void spvl_inline_pointer_functions(spvl_module *m);
void spvl_scalar_replace_pointers(spvl_module *m);
void spvl_separate_entry_points(spvl_module *m);
void spvl_lower_copies(spvl_module *m);
void spvl_resolve_handles(spvl_module *m);
void spvl_resolve_pointer_phis(spvl_module *m);
void spvl_lower_memory(spvl_module *m);
void spvl_structurize(spvl_module *m);
void spvl_declare_for_vulkan(spvl_module *m);
void spvl_add_variable_pointers(spvl_module *m);
/* The part of declare-for-vulkan that any module needs, for the number types that a pass may have brought in. */
void spvl_declare_number_types(spvl_module *m);

/* For Kernel modules only. */
void spvl_kernel_interface(spvl_module *m);
void spvl_split_wide_vectors(spvl_module *m);
void spvl_narrow_indices(spvl_module *m);
void spvl_specialize_for_device(spvl_module *m);
void spvl_kernel_to_shader(spvl_module *m);
void spvl_disguise_wrapping_loops(spvl_module *m);
