"""The structurizer keeps the meaning of any control flow. SPVL_GRAPHS=FIRST:END tries other seeds."""

import os

import pytest

from harness import graphs

SEEDS = range(*map(int, os.environ.get("SPVL_GRAPHS", "0:60").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_results_match_a_direct_walk(tool, seed):
    blocks, answer = graphs.generate(seed)
    outcome = tool.legalize(tool.assemble(graphs.assembly(blocks)))
    assert tool.run(outcome, [0] * graphs.INVOCATIONS, size=graphs.INVOCATIONS)[0] == answer


def cycle_entries(blocks, block):
    """The ways into the largest cycle through `block`."""
    cycle = {other for other in graphs.reachable(block) if any(block in graphs.reachable(t) for t in other.targets)}
    return {target for other in blocks if other not in cycle for target in other.targets if target in cycle}


def test_the_graphs_include_the_hard_kinds():
    samples = [graphs.generate(seed)[0] for seed in range(60)]
    irreducible = [[block for block in blocks if len(cycle_entries(blocks, block)) > 1] for blocks in samples]
    assert sum(map(bool, irreducible)) >= 20
    assert sum(any(block.kind == "barrier" for block in blocks) for blocks in irreducible) >= 5
