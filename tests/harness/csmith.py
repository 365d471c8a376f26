"""Random pointer-heavy programs from Csmith, with the checksum of a native run as the answer.

Globals become members of one struct and functions its methods, so all state hangs off `this`.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from .model import Argument, Case, Run, expect_words, words
from .paths import CACHE

OPTIONS = (
    "--lang-cpp --concise --no-argc --no-volatiles --no-consts --no-bitfields --no-packed-struct "
    "--max-funcs 4 --max-array-dim 2 --max-array-len-per-dim 4 --max-block-depth 3"
)
SOURCE_BYTES = range(5_000, 40_000)
MOST_ITERATIONS = 10_000  # lavapipe cuts loops off after 65,535 iterations in all

PRELUDE = """
#ifdef __OPENCL_CPP_VERSION__
typedef char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef uchar uint8_t; typedef ushort uint16_t; typedef uint uint32_t; typedef ulong uint64_t;
#else
#include <climits>
#include <cstdint>
#include <cstdio>
#define kernel
#define global
static long ticks;
#define for(...) for (__VA_ARGS__) if (++ticks, 0) {} else
#endif
#undef NULL
#define NULL 0
#define printf(...)
#define transparent_crc(value, name, print) hash = (hash ^ (uint64_t)(value)) * 0x100000001b3UL
"""
EPILOGUE = """
kernel void k(global uint32_t *out) {
    Program program;
    uint64_t hash = program.run();
    out[0] = (uint32_t)hash;
    out[1] = (uint32_t)(hash >> 32);
}
#ifndef __OPENCL_CPP_VERSION__
int main() { uint32_t out[2]; k(out); fprintf(stdout, "%u %u %ld", out[0], out[1], ticks); }
#endif
"""


def safe_math(program: str) -> str:
    """The overflow-checked helpers that `program` calls, preprocessed out of Csmith's header."""
    header = subprocess.run(
        ["cc", "-E", "-P", "-I/usr/include/csmith", "-"],
        input='#include "csmith.h"',
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    functions = re.findall(r"^static \w+\s+\(?(safe_\w+)\)?(\(.*?^\})", header, re.S | re.M)
    types = {name: kind for kind, name in re.findall(r"^static (\w+)\s+\(?(safe_\w+)", header, re.M)}
    return "".join(f"static {types[name]} {name}{rest}\n" for name, rest in functions if name + "(" in program)


def as_kernel(program: str) -> str:
    body = program.split("static long __undefined;")[1]
    body = re.sub(r"^static .*func_\d+\(.*\);\n", "", body, flags=re.M)
    body = re.sub(r"^static ", "", body, flags=re.M)
    body = body.replace("int main (void)", "uint64_t run()").replace("platform_main_begin();", "uint64_t hash = 1;")
    body = re.sub(r"platform_main_end.*", "return hash;", body.replace("crc32_gentab();", ""))
    text = PRELUDE + safe_math(body) + "struct Program {" + body + "};" + EPILOGUE
    return re.sub(r"(?<=[0-9A-Fa-f])(U?)LL\b", r"\1L", text)  # long long is 128 bits wide in OpenCL


def native_answer(source: Path, scratch: Path) -> list[int] | None:
    """The checksum, if two compilers agree on it and the program is short-running."""
    answers = set()
    for compiler in (["g++", "-O0", "-fpermissive"], ["clang++-22", "-O1"]):
        try:
            subprocess.run(
                [*compiler, "-w", "-Wno-narrowing", "-x", "c++", source, "-o", scratch / "native"],
                capture_output=True,
                check=True,
            )
            answers.add(subprocess.run([scratch / "native"], capture_output=True, check=True, timeout=1).stdout)
        except subprocess.SubprocessError:
            return None
    low, high, ticks = map(int, min(answers).split())
    return [low, high] if len(answers) == 1 and ticks < MOST_ITERATIONS else None


def generate(seed: int) -> Case | None:
    source = CACHE / "csmith" / f"{seed}.clcpp"
    answer = source.with_suffix(".answer")
    if not answer.exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            program = subprocess.run(
                ["csmith", "--seed", str(seed), *OPTIONS.split()],
                cwd=scratch,
                capture_output=True,
                text=True,
                check=True,
            ).stdout
            checksum = None
            if len(program) in SOURCE_BYTES:
                source.write_text(as_kernel(program))
                checksum = native_answer(source, Path(scratch))
        answer.write_text(" ".join(map(str, checksum or [])))
    expected = [int(word) for word in answer.read_text().split()]
    if not expected:
        return None
    run = Run("checksum", "k", [1, 1, 1], [1, 1, 1], {0: Argument(words([0, 0]), expect_words(expected))})
    return Case(f"csmith/{seed}", source, ["-cl-std=clc++2021", "-Wno-narrowing"], [run])


def load(first_seed: int, count: int) -> list[Case]:
    cases: list[Case] = []
    seed = first_seed
    while len(cases) < count:
        cases += filter(None, [generate(seed)])
        seed += 1
    return cases
