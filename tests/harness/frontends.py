"""Turns a case's source into the SPIR-V that a user would hand to the tool."""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

from .model import Case
from .paths import CACHE, TOOLS

DEFAULT = ["clang22-O0", "clang22-O2", "clang15-O0", "clang15-O2"]

Command = list[str | Path]


def commands(case: Case, frontend: str, out: Path) -> list[Command]:
    """A frontend is `asm`, or clang22 or clang15, then -O level, then optionally -m32 and -g."""
    text = case.source.read_text(errors="replace")
    if frontend == "asm":
        version = re.findall(r"^; spirv: (\S+)", text, re.M)[0]
        return [[TOOLS / "spirv-as", "--target-env", f"spv{version}", case.source, "-o", out]]
    compiler, *flags = re.sub("-(O|m32|g(?!s))", r" -\1", frontend).split()
    bits = "32" if "-m32" in flags else "64"
    common: Command = [*(flag for flag in flags if flag != "-m32"), "-w", "-c", *case.options, case.source]
    extensions = ["--spirv-ext=+SPV_INTEL_function_pointers"] if "__cl_clang_function_pointers" in text else []
    if compiler == "clang22":
        extensions = [word for extension in extensions for word in ("-mllvm", extension)]
        return [["clang-22", f"--target=spirv{bits}", "-fno-crash-diagnostics", *extensions, *common, "-o", out]]
    bitcode = out.with_suffix(".bc")
    target = "spir64" if bits == "64" else "spir"
    return [
        ["clang-15", f"--target={target}", "-emit-llvm", "-Xclang", "-no-opaque-pointers", *common, "-o", bitcode],
        ["llvm-spirv-15", *extensions, bitcode, "-o", out],
    ]


def first_error(steps: list[Command]) -> str | None:
    for step in steps:
        try:
            done = subprocess.run(step, capture_output=True, text=True, errors="replace", timeout=120)
        except subprocess.TimeoutExpired:
            return f"{step[0]}: timed out"
        if done.returncode:
            return f"{Path(step[0]).name}: {done.stderr[:400]}"
    return None


def fill_cache(case: Case, frontend: str, out: Path) -> None:
    """Files appear whole and the verdict last, so that several runs may share the cache."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        module, verdict = Path(scratch, "module.spv"), Path(scratch, "verdict")
        steps = commands(case, frontend, module)
        if frontend != "asm":
            steps.append([TOOLS / "spirv-val", module])
        verdict.write_text(first_error(steps) or "ok")
        if module.exists():
            module.replace(out)
        verdict.replace(out.with_suffix(".verdict"))


def build(case: Case, frontend: str) -> Path | None:
    """Returns the cached module, or None where the frontend fails."""
    key = hashlib.sha1(case.source.read_bytes() + repr(case.options).encode()).hexdigest()[:8]
    out = CACHE / "inputs" / f"{case.name}.{frontend}.{key}.spv"
    verdict = out.with_suffix(".verdict")
    if not verdict.exists():
        fill_cache(case, frontend, out)
    return out if verdict.read_text().startswith(("ok", "spirv-val")) else None


def complaint(module: Path) -> str | None:
    """What the validator has against a built module as it came from the frontend."""
    verdict = module.with_suffix(".verdict").read_text()
    return None if verdict == "ok" else verdict
