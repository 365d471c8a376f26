/* What a module asks of the device. */
#pragma once

#include "core/ir/module.h"

/* Lists the module's capabilities and extensions in the report, and the Vulkan features and properties that it needs.
 */
void spvl_list_requirements(spvl_module *m);

/* ---- Shared by the files that find them ---- */

/* Only the first need of each name is kept. `name` is copied, and `use` completes "the module uses". */
void spvl_require(spvl_module *m, spvl_requirement_kind kind, const char *name, const spvl_inst *cause,
                  const char *use);
/* The features that no capability stands for, or that depend on how a capability is used. */
void spvl_require_code_features(spvl_module *m);
void spvl_require_layout_features(spvl_module *m);
