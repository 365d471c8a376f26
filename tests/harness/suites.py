"""The suites, by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from . import csmith, frontends, piglit
from .model import Argument, Case, Failure, Run, expect_words, words
from .paths import CACHE, TESTDATA

NAMES = ["shader", "cxx", "beyond", "piglit", "builtins", "csmith", "apps"]
HASHCAT_KERNELS = [
    "m00000_a0-pure",
    "m00100_a3-pure",
    "m01400_a1-pure",
    "m01700_a3-optimized",
    "m03200-pure",
    "m22000-pure",
]
HASHCAT_DEFINES = (
    "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=1 VENDOR_ID=64 VECT_SIZE=1 DEVICE_TYPE=4 DGST_R0=0 "
    "DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=0 ATTACK_MODE=0 "
    "FIXED_LOCAL_SIZE=1"
)


@dataclass
class Input:
    case: Case
    frontend: str

    @property
    def name(self) -> str:
        return f"{self.case.name}.{self.frontend}"

    def require_module(self) -> Path:
        if module := frontends.build(self.case, self.frontend):
            return module
        raise Failure("frontend", f"cannot build {self.name}; if the frontend is at fault, say so in excluded.txt")


def inputs(cases: list[Case], compilers: Sequence[str] = frontends.DEFAULT) -> list[Input]:
    """Each case through each frontend, less those that the frontend is known to spoil."""
    excluded = re.findall(r"^[^#\s]+", (TESTDATA / "excluded.txt").read_text(), re.M)
    items = [
        Input(case, name) for case in cases for name in (["asm"] if case.source.suffix == ".spvasm" else compilers)
    ]
    return [item for item in items if not any(fnmatch(item.name, pattern) for pattern in excluded)]


def pattern_case(suite: str, path: Path) -> Case:
    """A file with an `expect:` header: one workgroup over the buffers a, b and out."""
    header = dict(re.findall(r"^(?:;|//) (expect|flags|invocations): (.*)", path.read_text(), re.M))
    expected = header["expect"].split()
    case = Case(
        f"{suite}/{path.stem}",
        path,
        ["-cl-std=clc++2021"],
        must_refuse=expected == ["refuse"],
        vetted=True,
        flags=header.get("flags", "").split(),
    )
    if not case.must_refuse:
        buffers = [
            Argument(words([3 * i + 1 for i in range(16)])),
            Argument(words([100 + 7 * i for i in range(16)])),
            Argument(words([0] * 16), expect_words([int(word) for word in expected])),
        ]
        size = [int(header.get("invocations", 4)), 1, 1]
        case.runs = [Run("main", None, size, size, dict(enumerate(buffers)))]
    return case


def folder_cases(folder: Path) -> list[Case]:
    return [
        pattern_case(folder.name, path) for path in sorted(folder.iterdir()) if path.suffix in (".spvasm", ".clcpp")
    ]


def package_kernels(package: str) -> list[Case]:
    sources = sorted((CACHE / "packages" / package).rglob("*.cl"))
    return [
        Case(f"apps/{package}-{path.stem}", path, ["-cl-std=CL1.2", f"-I{path.parent}"])
        for path in sources
        if re.search(r"kernel\s+void", path.read_text(errors="replace"))
    ]


def hashcat_kernels() -> list[Case]:
    folder = CACHE / "packages/hashcat-data/usr/share/hashcat/OpenCL"
    options = ["-cl-std=CL1.2", f"-DINCLUDE_PATH={folder}", *(f"-D{define}" for define in HASHCAT_DEFINES.split())]
    return [Case(f"apps/hashcat-{name}", folder / f"{name}.cl", options) for name in HASHCAT_KERNELS]


def load(name: str, first_seed: int = 1, programs: int = 100) -> list[Case]:
    if name == "piglit":
        return piglit.load(
            name, ["tests/cl/program/execute", *(f"generated_tests/cl/{kind}" for kind in ("store", "vload", "vstore"))]
        )
    if name == "builtins":
        return piglit.load(name, ["generated_tests/cl/builtin"])
    if name == "csmith":
        return csmith.load(first_seed, programs)
    if name == "apps":
        return package_kernels("darktable") + package_kernels("python3-silx") + hashcat_kernels()
    if name.startswith("package:"):
        return package_kernels(name.removeprefix("package:"))
    return folder_cases(TESTDATA / name if name in NAMES else Path(name))


def runnable(*names: str, compilers: Sequence[str] = ("clang22-O0", "clang15-O2")) -> list[Input]:
    """A sample of the inputs that have answers, for tests that build on the suites."""
    return [item for name in names for item in inputs(load(name), compilers) if item.case.runs]
