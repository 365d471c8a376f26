"""8-, 16- and 64-bit integers that no buffer holds are computed in words, and ask nothing of the device."""

import random
from fractions import Fraction

import pytest

from harness.numbers import REALS, bits_of, integer_samples, limits, pack, unpack, wrap

ROWS = 512
FEATURES = {"shaderInt8", "shaderInt16", "shaderInt64"}
NOT_WORDS = ["char", "uchar", "short", "ushort", "long", "ulong"]


def quotient(x, y):
    return int(Fraction(x, y))


def operations(kind):
    width = bits_of(kind)
    return {
        "x + y": lambda x, y: x + y,
        "x - y": lambda x, y: x - y,
        "0 - x": lambda x, y: -x,
        "~x": lambda x, y: ~x,
        "(x & y) + (x | 77)": lambda x, y: (x & y) + (x | 77),
        "(wrapping)x * (wrapping)y": lambda x, y: x * y,
        "x / (y ? y : 1)": lambda x, y: quotient(x, y or 1),
        "y % (x ? x : 1)": lambda x, y: y - (x or 1) * quotient(y, x or 1),
        "x / 24": lambda x, y: quotient(x, 24),
        "x / 8": lambda x, y: quotient(x, 8),
        f"x << (y & {width - 1})": lambda x, y: x << y % width,
        f"x >> (y & {width - 1})": lambda x, y: x >> y % width,
        f"x >> {width // 2}": lambda x, y: x >> width // 2,
        f"x << {width - 3}": lambda x, y: x << width - 3,
        "(x < y) + 2 * (x <= y + 0) + 4 * (y > 5) + 8 * (y >= x / 2) + 16 * (x == y) + 32 * (x != 1)": lambda x, y: (
            (x < y) + 2 * (x <= y) + 4 * (y > 5) + 8 * (y >= quotient(x, 2)) + 16 * (x == y) + 32 * (x != 1)
        ),
        "min(x, y)": min,
        "max(x, y)": max,
        "abs(x)": lambda x, y: abs(x),
        "(int)x": lambda x, y: wrap(x, "int"),
        "table[y & 3]": lambda x, y: [x, y, 3, x + 1][y & 3],
        "twice(x) + twice(y)": lambda x, y: 2 * (x + y),
        "((T2)(x, y) + (T2)(y, 1)).x": lambda x, y: x + y,
    }


def run_on_words(tool, frontend, kind, statements, width):
    """The kernel makes x and y of two words each, and writes `width` words. Returns the rows and their words."""
    rng = random.Random(kind)
    rows = zip(integer_samples(kind, rng, ROWS), reversed(integer_samples(kind, rng, ROWS)), strict=True)
    rows = [row if set(row) != {limits(kind)[0], -1} else (7, 7) for row in rows]
    source = f"""typedef {kind} T; typedef {kind}2 T2; typedef {"ulong" if "long" in kind else "uint"} wrapping;
    __attribute__((noinline)) T twice(T x) {{ return (wrapping)x + x; }}
    kernel void k(volatile global uint *in, volatile global uint *out) {{
        in += 4 * get_global_id(0), out += {width} * get_global_id(0);
        T x = upsample(in[1], in[0]), y = upsample(in[3], in[2]), table[4] = {{x, y, 3, (wrapping)x + 1}};
        {statements}
    }}"""
    outcome = tool.legalize(tool.opencl(source, frontend), "--validate-after-all")
    assert not FEATURES & set(outcome.features)
    operands = pack("ulong", [value % 2**64 for row in rows for value in row])
    return rows, tool.run(outcome, operands, bytes(4 * width * ROWS), size=ROWS, local=64, strict=True)[1]


@pytest.mark.parametrize("kind", NOT_WORDS)
def test_arithmetic(tool, frontend, kind):
    cases = operations(kind)
    statements = "".join(f"{{ ulong r = (T)({text}); *out++ = r; *out++ = r >> 32; }}" for text in cases)
    rows, words = run_on_words(tool, frontend, kind, statements, 2 * len(cases))
    results = unpack("ulong", words)
    for index, (text, reference) in enumerate(cases.items()):
        expected = [wrap(reference(*row), kind) % 2**64 for row in rows]
        assert results[index :: len(cases)] == expected, text


@pytest.mark.parametrize("kind", NOT_WORDS)
def test_conversion_to_float_rounds_to_nearest(tool, frontend, kind):
    rows, words = run_on_words(tool, frontend, kind, "*out = as_uint((float)x);", 1)
    assert unpack("float", words) == [REALS["float"].round(Fraction(x)) for x, _ in rows]


def test_bools_and_pointer_differences(tool, frontend):
    source = """struct Node { Node *next; uint value[3]; };
    __attribute__((noinline)) bool is_odd(uint x, bool flip) { return (x & 1) != flip; }
    kernel void k(global uint *x) {
        Node pool[4], spare;
        bool seen[4] = {};
        for (size_t i = 4; i-- > 0;)
            pool[i].next = x[i] < 4 ? &pool[x[i]] : &spare;
        uint n = get_global_id(0);
        seen[x[n] & 3] = is_odd(n, x[0] == 2);
        x[4 + n] = (pool[n].next - pool) * 10 + seen[0] + seen[1] + seen[2] + seen[3];
    }"""
    outcome = tool.legalize(tool.cxx(source, frontend))
    assert outcome.features == []
    assert tool.run(outcome, [2, 0, 3, 1, 0, 0, 0, 0], size=4, strict=True)[0] == [2, 0, 3, 1, 21, 0, 31, 10]


def test_a_hash_keeps_its_64_bits(tool, frontend):
    source = "kernel void k(global uint *x) { ulong h = x[0] * 0x9E3779B97F4A7C15ul; x[0] = (h ^ h >> 29) >> 20; }"
    outcome = tool.legalize(tool.opencl(source, frontend))
    mixed = 3 * 0x9E3779B97F4A7C15 % 2**64
    assert outcome.features == ["shaderInt64"]
    assert tool.run(outcome, [3], size=1)[0] == [(mixed ^ mixed >> 29) >> 20 & 0xFFFFFFFF]


def test_a_switch_on_a_byte(tool, frontend):
    source = """kernel void k(global uint *x) {
        switch ((uchar)x[get_global_id(0)]) {
        case 2: x[4] = 1; break;
        case 200: x[5] = 2; break;
        case 77: x[6] = 3; break;
        default: x[7] = 4;
        }
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert outcome.features == []
    assert tool.run(outcome, [258, 456, 77, 3, 0, 0, 0, 0], size=4)[0][4:] == [1, 2, 3, 4]
