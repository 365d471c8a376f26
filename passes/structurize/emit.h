#pragma once

#include "passes/structurize/loops.h"

/* Moves the code of a function without phis into new, structured blocks. No code is copied.
 *
 * `next` is a local variable that names the block to run next. Taking an edge sets it, and leaves the edge pending. A
 * node is emitted as soon as all its incoming edges are pending in the construct at hand, under a test of `next` unless
 * no other edge is. Ordinary branches and loops thus need no test, and their stores to `next` are dead. */
void spvl_emit_structured(spvl_module *m, spvl_function *f, spvl_flow_node *nodes, spvl_flow_node *whole, spvl_id next);
