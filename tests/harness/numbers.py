"""OpenCL's scalar types as Python values, and a way to evaluate an expression over many of them."""

import math
import random
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from .workbench import Workbench

INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
CODES = dict(zip([*INTEGERS, "half", "float", "double"], "bBhHiIqQefd", strict=True))
PRAGMAS = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL FP_CONTRACT OFF\n"
GROUP = 64


@dataclass
class Real:
    digits: int
    bias: int

    @property
    def smallest(self) -> float:
        """The smallest normal number."""
        return math.ldexp(1, 1 - self.bias)

    @property
    def largest(self) -> float:
        return math.ldexp(2 - math.ldexp(1, 1 - self.digits), self.bias)

    def ulp(self, value: float) -> float:
        return math.ldexp(1, math.frexp(max(abs(value), self.smallest))[1] - self.digits)

    def round(self, exact: Fraction | float, mode: str = "rte") -> float:
        if not exact or (isinstance(exact, float) and not math.isfinite(exact)):
            return float(exact)
        size, sign = abs(Fraction(exact)), -1 if exact < 0 else 1
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent -= size < Fraction(2) ** exponent
        unit = Fraction(2) ** (max(exponent, 1 - self.bias) - self.digits + 1)
        away = mode == ("rtn" if sign < 0 else "rtp")
        rounded = unit * (round(size / unit) if mode == "rte" else math.ceil(size / unit) if away else size // unit)
        if rounded > self.largest:
            return sign * (math.inf if away or mode == "rte" else self.largest)
        return sign * float(rounded)

    def samples(self, rng: random.Random, count: int) -> list[float]:
        """Normal numbers, a third each of any size, of moderate size and near 1."""
        spreads = [self.bias - 1, 9, 2]
        return [
            self.round(rng.choice([-1, 1]) * math.ldexp(1 + rng.random(), rng.randint(-spreads[i % 3], spreads[i % 3])))
            for i in range(count)
        ]

    def specials(self) -> list[float]:
        positive = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, self.smallest, self.largest, math.inf]
        return [*positive, *(-value for value in positive), math.nan]


REALS = {"half": Real(11, 15), "float": Real(24, 127), "double": Real(53, 1023)}


def bits_of(name: str) -> int:
    return 8 * struct.calcsize(CODES[name])


def limits(name: str) -> tuple[int, int]:
    low = 0 if name.startswith("u") else -(2 ** (bits_of(name) - 1))
    return low, low + 2 ** bits_of(name) - 1


def wrap(value: int, name: str) -> int:
    low = limits(name)[0]
    return int((value - low) % 2 ** bits_of(name) + low)


def saturate(value: float, name: str) -> int:
    low, high = limits(name)
    return int(max(low, min(high, value)))


def integer_samples(name: str, rng: random.Random, count: int) -> list[int]:
    low, high = limits(name)
    edges = [low, low + 1, high, high - 1, 0, 1, wrap(-1, name)]
    return [
        rng.choice(edges)
        if i % 4 == 0
        else wrap(rng.choice([-1, 1]) * rng.getrandbits(rng.randint(1, bits_of(name))), name)
        for i in range(count)
    ]


def pack(name: str, values: Sequence[Any]) -> bytes:
    return struct.pack(f"<{len(values)}{CODES[name]}", *values)


def unpack(name: str, data: Any) -> list[Any]:
    return [value for (value,) in struct.iter_unpack(f"<{CODES[name]}", data)]


def evaluate(
    tool: Workbench,
    results: Sequence[tuple[str, str]],
    operands: Sequence[tuple[str, Sequence[Any]]],
    frontend: str = "clang15-O2",
    flags: Sequence[str] = (),
) -> list[list[Any]]:
    """For each (type, expression over x, y and z), its value at each row of the (type, column) operands."""
    count = len(operands[0][1])
    padding = [0] * (-count % GROUP)
    inputs = [(kind, name) for (kind, _), name in zip(operands, "xyz", strict=False)]
    parameters = [f"global {kind} *{name}s" for kind, name in inputs]
    parameters += [f"global {kind} *out{i}" for i, (kind, _) in enumerate(results)]
    lines = [f"{kind} {name} = {name}s[i];" for kind, name in inputs]
    lines += [f"out{i}[i] = ({expression});" for i, (_, expression) in enumerate(results)]
    source = f"{PRAGMAS}kernel void k({', '.join(parameters)}) {{ size_t i = get_global_id(0); {' '.join(lines)} }}"
    buffers = [pack(kind, [*column, *padding]) for kind, column in operands]
    buffers += [pack(kind, [0] * (count + len(padding))) for kind, _ in results]
    outcome = tool.legalize(tool.opencl(source, frontend), *flags)
    after = tool.run(outcome, *buffers, size=count + len(padding), local=GROUP)
    return [unpack(kind, after[len(operands) + i])[:count] for i, (kind, _) in enumerate(results)]
