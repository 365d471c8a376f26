"""Reads the OpenCL program tests of Mesa's piglit, which carry their own expected values."""

import math
import re
import struct
from pathlib import Path

from .model import Argument, Case, Check, Run
from .paths import CACHE

ROOT = CACHE / "packages/piglit/usr/lib/x86_64-linux-gnu/piglit"
FORMATS = dict(
    char="b", uchar="B", short="h", ushort="H", int="i", uint="I", long="q", ulong="Q", half="e", float="f", double="d"
)
MANTISSA_AND_LEAST_EXPONENT = dict(e=(11, -24), f=(24, -149), d=(53, -1074))
NOT_FOR_US = (
    "expect_test_fail",
    "expect_build_fail",
    "device_regex",
    "platform_regex",
    "clc_version_max",
    "global_offset",
)
ARGUMENT = re.compile(r"(\d+)\s+(?:buffer\s+)?([a-z]+)(\d*)(?:\[(\d+)\])?\s+(.*?)(?:\s+tolerance\s+(\S+)(\s+ulp)?)?$")


def number(text: str, code: str) -> float | int:
    if code in "efd":
        return float.fromhex(text) if "0x" in text.lower() else float(text)
    return int(text, 8) if re.fullmatch(r"-?0\d+", text) else int(text, 0)


def encode(value: float | int, code: str) -> bytes:
    size = struct.calcsize(code)
    if code not in "efd":
        return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
    try:
        return struct.pack("<" + code, value)
    except OverflowError:
        return struct.pack("<" + code, math.copysign(math.inf, value))


def close(got: float, wanted: float, code: str, tolerance: float, in_ulps: bool) -> bool:
    if got == wanted or (got != got and wanted != wanted):
        return True
    if in_ulps and code in "efd":
        mantissa, least = MANTISSA_AND_LEAST_EXPONENT[code]
        tolerance *= 2.0 ** (max(math.frexp(wanted)[1] - mantissa, least) if wanted else least)
    return abs(got - wanted) <= tolerance


def comparison(expected: bytes, code: str, width: int, tolerance: float, in_ulps: bool) -> Check:
    def check(data: bytes) -> str | None:
        pairs = zip(
            struct.iter_unpack("<" + code, data[: len(expected)]),
            struct.iter_unpack("<" + code, expected),
            strict=False,
        )
        for index, ((got,), (wanted,)) in enumerate(pairs):
            padding = width == 3 and index % 4 == 3
            if not padding and not close(got, wanted, code, tolerance, in_ulps):
                return f"[{index}] is {got!r}, expected {wanted!r}"
        return None

    return check


def parse_argument(text: str) -> tuple[int, bytes, Check]:
    match = ARGUMENT.match(text)
    if not match:
        raise ValueError(f"not a piglit argument: {text}")
    index, scalar, width, length, values, tolerance, in_ulps = match.groups()
    code, width, length = FORMATS[scalar], int(width or 1), int(length or 1)
    tokens = [token for token in values.split() if token.lower() != "repeat"]
    if tokens[0].lower() in ("null", "random"):
        tokens = ["0"]
    items = [encode(number(tokens[i % len(tokens)], code), code) for i in range(width * length)]
    padding = encode(0, code) if width == 3 else b""
    data = b"".join(b"".join(items[i : i + width]) + padding for i in range(0, len(items), width))
    return int(index), data, comparison(data, code, width, float(tolerance or 0), bool(in_ulps))


def sections(path: Path) -> list[list[tuple[str, str]]]:
    text = path.read_text(errors="replace")
    if path.suffix == ".cl":
        header = re.search(r"/\*!(.*?)!\*/", text, re.S)
        text = header[1] if header else ""
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text))
    return [
        re.findall(r"^\s*(\w+)\s*:[ \t]*(.*?)\s*$", part, re.M)
        for part in re.split(r"^\s*\[(?:config|test)\]", text, flags=re.M)[1:]
    ]


def parse_run(config: dict[str, str], entries: list[tuple[str, str]]) -> Run | None:
    settings = config | dict(entries)
    if any(settings.get(key, "false") != "false" for key in NOT_FOR_US + ("need_image_support",)):
        return None
    arguments: dict[int, Argument] = {}
    for key, text in sorted(entry for entry in entries if entry[0] in ("arg_in", "arg_out")):
        index, data, check = parse_argument(text)
        if key == "arg_in":
            arguments[index] = Argument(data)
        else:
            arguments.setdefault(index, Argument(b"\xcd" * len(data))).check = check
    dimensions = int(settings.get("dimensions", 1))

    def size(key: str) -> list[int]:
        return ([int(n) for n in settings.get(key, "1 1 1").split()[:dimensions]] + [1, 1])[:3]

    return Run(
        settings.get("name", ""),
        settings.get("kernel_name"),
        size("global_size"),
        size("local_size"),
        arguments,
        dimensions,
    )


def load(suite: str, folders: list[str]) -> list[Case]:
    cases = []
    for path in sorted(path for folder in folders for path in (ROOT / folder).rglob("*")):
        parts = sections(path) if path.suffix in (".cl", ".program_test") else []
        if not parts or "should-skip" in path.name:
            continue
        config = dict(parts[0])
        runs = [run for entries in parts[1:] if (run := parse_run(config, entries))]
        source = path.parent / config.get("program_source_file", path.name)
        version = "2.0" if int(config.get("clc_version_min", 10)) >= 20 else "1.2"
        options = [f"-cl-std=CL{version}", *config.get("build_options", "").split(), "-x", "cl"]
        if runs:
            cases.append(Case(f"{suite}/{path.stem}", source, options, runs))
    return cases
