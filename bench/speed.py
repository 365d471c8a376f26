"""How long the tool takes: beside spirv-opt, as inputs grow, beside clang, and for each feature."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import device, frontends, judge, suites
from harness.model import Argument, Case, Failure, Run, expect_words, words
from harness.paths import BUILD, LEGALIZE, TESTDATA, TOOLS

from . import shaders
from .directions import DIRECTIONS
from .timing import file_size, legalize, library_seconds, measure, milliseconds, once, print_table

INPUTS = BUILD / "bench/inputs"
UNITS = {"4KB": 3, "20KB": 19, "200KB": 196, "2MB": 1960}
MOST_UNITS_TO_RUN = 20  # lavapipe takes minutes to compile the larger modules
SKIP = "--skip-validation"

Rows = Iterator[Sequence[str]]


def build(name: str, text: str, frontend: str, options: Sequence[str] = ()) -> Path:
    """Leaves the source and the module under `name` in INPUTS, where a profiler can use them."""
    INPUTS.mkdir(parents=True, exist_ok=True)
    source = INPUTS / name
    source.write_text(text)
    case = Case(f"bench/{source.stem}", source, list(options))
    module = source.with_suffix(".spv")
    module.write_bytes(suites.Input(case, frontend).require_module().read_bytes())
    return module


def shader(size: str) -> Path:
    return build(f"shader-{size}.spvasm", shaders.assembly(UNITS[size]), "asm")


def check_shader(module: Path, units: int) -> None:
    """A time counts only if the output is valid, and right where it can be run."""
    judge.validate(module)
    if units <= MOST_UNITS_TO_RUN:
        expected = [shaders.answer(units, x) for x in range(shaders.INVOCATIONS)]
        out, size = Argument(words([0] * len(expected)), expect_words(expected)), [shaders.INVOCATIONS, 1, 1]
        device.execute(module, {"entry_points": [{"name": "main"}]}, [Run("bench", None, size, size, {0: out})])


def ratio(theirs: float, ours: float) -> str:
    return f"{milliseconds(theirs)} / {milliseconds(ours)} = **{theirs / ours:.1f}**"


def peer_rows() -> Rows:
    for size, units in UNITS.items():
        module, theirs, ours = shader(size), INPUTS / "theirs.spv", INPUTS / "ours.spv"
        peer = measure(TOOLS / "spirv-opt", SKIP, "--legalize-hlsl", module, "-o", theirs)
        peer_check = measure(TOOLS / "spirv-val", "--target-env", "vulkan1.2", theirs)
        unchecked, checked = measure(LEGALIZE, SKIP, module, "-o", ours), legalize(module)
        if any(cost.status for cost in (peer, peer_check, unchecked, checked)):
            raise Failure("refused", f"one of the tools fails on {module}")
        check_shader(theirs, units)
        check_shader(ours, units)
        yield [
            file_size(module),
            ratio(peer.seconds, unchecked.seconds),
            ratio(peer.seconds + peer_check.seconds, checked.seconds),
            f"{peer.kilobytes / 1000:.1f} MB / {unchecked.kilobytes / 1000:.1f} MB",
        ]


def peer() -> None:
    columns = ["Input", "Without validation", "With validation", "Peak memory"]
    print_table("spirv-opt --legalize-hlsl / spirv-legalize", columns, peer_rows())


def scaling_rows() -> Rows:
    options = ["-cl-std=CL1.2", "-fbracket-depth=2000"]
    for program, size in DIRECTIONS.items():
        modules = [build(f"{program.__name__}-{n}.cl", program(n), "clang15-O0", options) for n in (size, 10 * size)]
        small, large = (legalize(module, SKIP) for module in modules)
        row = [program.__name__.replace("_", " "), " to ".join(map(file_size, modules))]
        if small.status or large.status:
            yield [*row, f"exit {small.status or large.status}", "", ""]
        else:
            times = f"{milliseconds(small.seconds)} to {milliseconds(large.seconds)}"
            yield [*row, times, f"{large.seconds / small.seconds:.1f}", f"{large.kilobytes / small.kilobytes:.1f}"]


def scaling() -> None:
    columns = ["Direction", "Input", "Time", "Time ratio", "Memory ratio"]
    print_table("Ten times the input, without validation", columns, scaling_rows())


def feature_rows() -> Rows:
    def kernel(name: str, text: str) -> Path:
        return build(name, text, "clang22-O0", ["-cl-std=clc++2021"])

    span = kernel("span.clcpp", (TESTDATA / "cxx/span_range_for.clcpp").read_text())
    quicksort = kernel("quicksort.clcpp", (TESTDATA / "beyond/recursive_quicksort.clcpp").read_text())
    maths = kernel("maths.clcpp", "kernel void k(global float *x) { *x = pow(sin(*x), log(x[1])); }")
    large, legal = shader("200KB"), INPUTS / "legal.spv"
    once(LEGALIZE, large, "-o", legal)
    jobs = [(span, option) for option in ("", SKIP, "--variable-pointers=never", "--physical-storage-buffer")]
    jobs += [(span, "--clspv-reflection"), (quicksort, ""), (quicksort, "--max-recursion-depth=32")]
    jobs += [(maths, ""), (maths, "--native-math"), (legal, ""), (legal, SKIP)]
    jobs += [(large, option) for option in ("", SKIP, f"{SKIP} --report=-", "--check")]
    for module, options in jobs:
        cost = legalize(module, *options.split())
        in_process = library_seconds(module, options.split(), cost.seconds)
        name = f"{module.stem}, {file_size(module)}"
        yield [name, options and f"`{options}`", str(cost.status), milliseconds(cost.seconds), milliseconds(in_process)]


def features() -> None:
    print_table("Each feature", ["Input", "Options", "Exit status", "Command", "Library"], feature_rows())


def clang_rows() -> Rows:
    cases = suites.load("apps")
    for frontend in ("clang22-O2", "clang15-O2"):
        theirs, ours, count, refused = 0.0, 0.0, 0, 0
        for case in cases:
            if not (module := frontends.build(case, frontend)):
                continue
            cost = once(LEGALIZE, SKIP, module, "-o", "/dev/null")
            if cost.status:
                refused += 1
                continue
            theirs += sum(once(*step).seconds for step in frontends.commands(case, frontend, INPUTS / "app.spv"))
            ours, count = ours + cost.seconds, count + 1
        yield [frontend, str(count), str(refused), ratio(theirs, ours) if count else ""]


def clang() -> None:
    INPUTS.mkdir(parents=True, exist_ok=True)
    columns = ["Frontend", "Modules", "Not legalized", "Frontend / spirv-legalize"]
    print_table("The apps suite in all, without validation", columns, clang_rows())
