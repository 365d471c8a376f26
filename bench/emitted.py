"""How fast the emitted code runs beside GLSL written for Vulkan, and which device features it needs."""

import random
import struct
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

from harness import device, frontends, suites
from harness.judge import Outcome
from harness.model import Argument, Failure, Run, words
from harness.workbench import Workbench

from .timing import milliseconds, print_table

KERNELS = Path(__file__).with_name("kernels")
WORKGROUP = 64
INVOCATIONS = 1 << 16
ROUNDS, REPEATS = 3, 15
TABLE_SLOTS = 1 << 14


def numbers(count: int, limit: int = 1 << 32) -> list[int]:
    generator = random.Random(count)
    return [generator.randrange(limit) for _ in range(count)]


def small_floats(count: int) -> bytes:
    """Whole numbers, so that the order of additions cannot change a result."""
    return struct.pack(f"<{count}f", *numbers(count, 16))


def hash_table() -> bytes:
    slots = [0] * (2 * TABLE_SLOTS)
    for key in range(1, TABLE_SLOTS * 3 // 4):
        slot = (key * key * 2654435761 & 0xFFFFFFFF) >> 18
        while slots[2 * slot]:
            slot = (slot + 1) % TABLE_SLOTS
        slots[2 * slot : 2 * slot + 2] = [key, 3 * key]
    return words(slots)


def search_tree() -> bytes:
    """Nodes of (key, value, left, right), with 0 for no child."""
    nodes: list[list[int]] = []

    def add(low: int, high: int) -> int:
        if low >= high:
            return 0
        index, middle = len(nodes), (low + high) // 2
        nodes.append([middle, 7 * middle])
        nodes[index] += [add(low, middle), add(middle + 1, high)]
        return index

    add(0, TABLE_SLOTS)
    return words([word for node in nodes for word in node])


# The buffers of each kernel, for n invocations. The last one takes the result.
BUFFERS: dict[str, Callable[[int], list[bytes]]] = {
    "reduction": lambda n: [words(numbers(16 * n)), bytes(4 * n // WORKGROUP)],
    "scan": lambda n: [words(numbers(n)), bytes(4 * n)],
    "matrix_product": lambda n: [small_floats(max(n // 2, 1024)), small_floats(128 * 256), bytes(4 * n)],
    "stencil": lambda n: [small_floats(4 * (n + 1024)), bytes(16 * n)],
    "histogram": lambda n: [words(numbers(4 * n)), bytes(4 * 4 * n)],
    "local_sort": lambda n: [words(numbers(n)), bytes(4 * n)],
    "hash_probe": lambda n: [hash_table(), words([key + 1 for key in numbers(n, TABLE_SLOTS)]), bytes(4 * n)],
    "tree_traversal": lambda n: [search_tree(), words(numbers(n, TABLE_SLOTS)), bytes(4 * n)],
}


def from_glsl(tool: Workbench, name: str) -> Outcome:
    return tool.legalize(tool.glsl((KERNELS / f"{name}.comp").read_text()))


def from_cxx(tool: Workbench, name: str, frontend: str) -> Outcome:
    return tool.legalize(tool.cxx((KERNELS / f"{name}.clcpp").read_text(), frontend))


def run(outcome: Outcome, buffers: list[bytes], invocations: int, repeats: int = 1) -> tuple[bytes, float]:
    """The result buffer, and the least CPU time."""
    arguments = dict(enumerate(map(Argument, buffers)))
    job = Run("bench", None, [invocations, 1, 1], [WORKGROUP, 1, 1], arguments, repeats=repeats)
    (result,) = device.dispatch(outcome.output, outcome.report, [job])
    return result.buffers[len(buffers) - 1], result.seconds


def time_versions(tool: Workbench, name: str) -> list[float]:
    """GLSL's time, then each frontend's. The versions take turns, so that a busy spell hits them all."""
    versions = [from_glsl(tool, name), *(from_cxx(tool, name, frontend) for frontend in frontends.DEFAULT)]
    buffers = BUFFERS[name](INVOCATIONS)
    rounds = [[run(version, buffers, INVOCATIONS, REPEATS) for version in versions] for _ in range(ROUNDS)]
    if len({result for results in rounds for result, _ in results}) != 1:
        raise Failure("wrong", f"the versions of {name} disagree")
    return [min(seconds for _, seconds in results) for results in zip(*rounds, strict=True)]


def kernel_rows(tool: Workbench) -> Iterator[Sequence[str]]:
    ratios = []
    for name in BUFFERS:
        glsl, *others = time_versions(tool, name)
        ratios.append([seconds / glsl for seconds in others])
        yield [name.replace("_", " "), milliseconds(glsl), *(f"{ratio:.2f}" for ratio in ratios[-1])]
    yield ["geometric mean", "", *(f"**{geometric_mean(column):.2f}**" for column in zip(*ratios, strict=True))]


def kernels() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        columns = ["Kernel", "GLSL", *frontends.DEFAULT]
        print_table("Run time on lavapipe, as a multiple of the GLSL's", columns, kernel_rows(Workbench(Path(scratch))))


def count_features(suite: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for item in suites.inputs(suites.load(suite)):
        with tempfile.TemporaryDirectory() as scratch:
            module = frontends.build(item.case, item.frontend)
            outcome = module and Workbench(Path(scratch)).attempt(module, "--skip-validation")
            if outcome and outcome.status == 0:
                counts.update(["modules legalized", *(outcome.features or ["no feature"])])
    return counts


def needs() -> None:
    cxx, apps = count_features("cxx"), count_features("apps")
    rows = ([name, str(cxx[name]), str(apps[name])] for name, _ in (cxx + apps).most_common())
    print_table("Modules that need each device feature", ["", "cxx", "apps"], rows)
