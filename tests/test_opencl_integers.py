"""Integer functions and conversions, against Python's exact arithmetic."""

import math
import random
from fractions import Fraction

import pytest

from harness.numbers import INTEGERS, REALS, bits_of, evaluate, integer_samples, limits, pack, saturate, unpack, wrap

MODES = {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}


def compare(tool, cases, operands, frontend="clang15-O2"):
    """Each case is a result type, an expression, and a function that gives its value."""
    results = evaluate(tool, [(kind, expression) for kind, expression, _ in cases], operands, frontend)
    rows = list(zip(*(column for _, column in operands), strict=True))
    for (_, expression, reference), got in zip(cases, results, strict=True):
        assert [
            (row, value) for row, value in zip(rows, got, strict=True) if repr(value) != repr(reference(*row))
        ] == [], expression


@pytest.mark.parametrize("kind", INTEGERS)
def test_integer_functions(tool, kind):
    width, rng = bits_of(kind), random.Random(1)
    functions = {
        "x % (y ? y : 1)": lambda x, y, z: x - y * int(Fraction(x, y)) if y else 0,
        "abs_diff(x, y)": lambda x, y, z: abs(x - y),
        "add_sat(x, y)": lambda x, y, z: saturate(x + y, kind),
        "sub_sat(x, y)": lambda x, y, z: saturate(x - y, kind),
        "mad_sat(x, y, z)": lambda x, y, z: saturate(x * y + z, kind),
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> width) + z,
        "hadd(x, y)": lambda x, y, z: x + y >> 1,
        "rhadd(x, y)": lambda x, y, z: x + y + 1 >> 1,
        "clz(x)": lambda x, y, z: width - (x % 2**width).bit_length(),
        "ctz(x)": lambda x, y, z: (x & -x).bit_length() - 1 if x else width,
        "popcount(x)": lambda x, y, z: (x % 2**width).bit_count(),
        "rotate(x, y)": lambda x, y, z: x << y % width | x % 2**width >> width - y % width,
        "bitselect(x, y, z)": lambda x, y, z: x & ~z | y & z,
    }
    rows = zip(*(integer_samples(kind, rng, 600) for _ in range(3)), strict=True)
    columns = zip(*(row for row in rows if row[:2] != (limits(kind)[0], -1)), strict=True)
    cases = [(kind, text, lambda *row, f=f: wrap(f(*row), kind)) for text, f in functions.items()]
    compare(tool, cases, [(kind, column) for column in columns])


@pytest.mark.parametrize("kind", INTEGERS)
def test_conversions_from_integers(tool, kind):
    cases = [(to, f"convert_{to}_sat(x)", lambda x, to=to: saturate(x, to)) for to in INTEGERS]
    cases += [
        (to, f"convert_{to}_{mode}(x)", lambda x, real=real, mode=mode: real.round(Fraction(x), mode))
        for to, real in REALS.items()
        for mode in MODES
    ]
    compare(tool, cases, [(kind, integer_samples(kind, random.Random(2), 600))])


def real_samples(kind):
    real = REALS[kind]
    edges = [
        real.round(sign * (2.0**n + d))
        for n in (7, 8, 15, 16, 31, 32, 63, 64)
        for d in (-1, -0.5, 0)
        for sign in (1, -1)
    ]
    small = [real.round(math.ldexp(n, -26)) for n in range(-9, 10) if kind != "half"]
    return real.specials() + edges + small + real.samples(random.Random(3), 900)


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("mode", MODES)
def test_conversions_from_floats(tool, kind, mode):
    def convert(x, to):
        return 0 if math.isnan(x) else saturate(x if math.isinf(x) else MODES[mode](x), to)

    cases = [(to, f"convert_{to}_sat_{mode}(x)", lambda x, to=to: convert(x, to)) for to in INTEGERS]
    cases += [
        (to, f"convert_{to}_{mode}(x)", lambda x, r=real: r.round(x, mode))
        for to, real in REALS.items()
        if bits_of(to) < bits_of(kind)
    ]
    compare(tool, cases, [(kind, real_samples(kind))])


def test_every_half_loads_and_stores_without_half_arithmetic(tool, frontend):
    source = """kernel void k(global half *h, global float *f, global half *back) {
        size_t i = get_global_id(0);
        float4 v = vload_half4(i, h);
        vstore4(v, i, f);
        vstore_half4(v, i, back);
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    halves = pack("ushort", range(65536))
    after = tool.run(outcome, halves, bytes(4 * 65536), bytes(2 * 65536), size=16384, local=64)
    assert repr(unpack("float", after[1])) == repr(unpack("half", after[2])) == repr(unpack("half", halves))
    assert "shaderFloat16" not in outcome.features


ODD = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int8
OpCapability Int64
%std = OpExtInstImport "OpenCL.std"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
%void = OpTypeVoid
%bool = OpTypeBool
%long = OpTypeInt 64 0
%odd = OpTypeInt {width} 0
%pointer = OpTypePointer CrossWorkgroup %long
%odd_pointer = OpTypePointer CrossWorkgroup %odd
%signature = OpTypeFunction %void %pointer %pointer %pointer
%one = OpConstant %odd 1
%k = OpFunction %void None %signature
%a = OpFunctionParameter %pointer
%b = OpFunctionParameter %pointer
%out = OpFunctionParameter %pointer
%entry = OpLabel
%odd_a = OpBitcast %odd_pointer %a
%x = OpLoad %odd %odd_a
%wide_y = OpLoad %long %b
%y = OpUConvert %odd %wide_y
%less = OpSLessThan %bool %x %y
%result = {instruction}
%wide = OpSConvert %long %result
OpStore %out %wide
OpStore %odd_a %result
OpReturn
OpFunctionEnd
"""


def signed(value, width):
    return (value + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)


def reverse(value, width):
    return int(f"{value % 2**width:0{width}b}"[::-1], 2)


def check_at_width(tool, width, instruction, reference):
    outcome = tool.legalize(tool.assemble(ODD.format(width=width, instruction=instruction)))
    x, y = 0x9E3779B9FF8A7CD6, 0x1122334455667703
    after = tool.run(outcome, pack("ulong", [x]), pack("ulong", [y]), bytes(8))
    wanted, stored = signed(reference(signed(x, width), signed(y, width)), width), -(-width // 8) * 8
    assert unpack("long", after[2]) == [wanted]
    assert unpack("ulong", after[0]) == [x >> stored << stored | wanted % 2**width]


@pytest.mark.parametrize("width", [3, 24, 33, 48])
@pytest.mark.parametrize(
    ("instruction", "reference"),
    [
        ("OpIMul %odd %x %y", lambda x, y: x * y),
        ("OpSRem %odd %x %y", lambda x, y: x - y * int(Fraction(x, y))),
        ("OpSMod %odd %x %y", lambda x, y: x % y),
        ("OpShiftRightArithmetic %odd %x %one", lambda x, y: x >> 1),
        ("OpSelect %odd %less %x %y", min),
        ("OpExtInst %odd %std s_max %x %y", max),
    ],
)
def test_odd_widths(tool, width, instruction, reference):
    check_at_width(tool, width, instruction, reference)


@pytest.mark.parametrize("width", [8, 16])
def test_bit_instructions_at_narrow_widths(tool, width):
    check_at_width(tool, width, "OpBitReverse %odd %x", lambda x, y: reverse(x, width))
    check_at_width(tool, width, "OpBitFieldSExtract %odd %x %one %one", lambda x, y: -(x >> 1 & 1))
    check_at_width(tool, width, "OpBitFieldUExtract %odd %x %one %one", lambda x, y: x >> 1 & 1)
    check_at_width(tool, width, "OpBitFieldInsert %odd %y %x %one %one", lambda x, y: y & ~2 | x << 1 & 2)
