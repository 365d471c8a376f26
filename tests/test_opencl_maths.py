"""Floating-point functions, against OpenCL's bounds. The answers come from libm's long double and exact fractions."""

import ctypes
import itertools
import math
import random
import re
from fractions import Fraction

import pytest

from harness.numbers import REALS, evaluate

LIBM = ctypes.CDLL("libm.so.6")


def libm(name, arity=1):
    function = getattr(LIBM, f"{name}l")
    function.restype, function.argtypes = ctypes.c_longdouble, [ctypes.c_longdouble] * arity
    return function


def sinpi(x):
    if not math.isfinite(x):
        return math.nan
    turns = round(x)
    return math.copysign(0, x) if x == turns else math.sin(math.pi * (x - turns)) * (-1) ** (turns % 2)


def cospi(x):
    return sinpi(0.5 - abs(math.remainder(x, 2))) + 0.0 if math.isfinite(x) else math.nan


def tanpi(x):
    return divide(sinpi(x), cospi(x))


def powr(x, y):
    if x < 0 or math.isnan(x) or math.isnan(y) or (y == 0 and x in (0, math.inf)) or (x == 1 and math.isinf(y)):
        return math.nan
    return libm("pow", 2)(abs(x), y)


def remquo(x, y):
    """The low three bits of the quotient."""
    if not (math.isfinite(x) and math.isfinite(y) and y):
        return 0.0
    return float(abs(round(Fraction(x) / Fraction(y))) % 8)


def fract(x):
    return math.copysign(0, x) if math.isinf(x) or x == 0 else x - libm("floor")(x)


def rsqrt(x):
    return math.copysign(math.inf, x) if x == 0 else 1 / libm("sqrt")(x)


def divide(x, y):
    return x / y if y else x * math.copysign(math.inf, y)


UNARY = {
    "acos": 4, "acosh": 4, "asin": 4, "asinh": 4, "atan": 5, "atanh": 5, "cbrt": 2, "cos": 4, "cosh": 4, "erf": 16,
    "erfc": 16, "exp": 3, "exp2": 3, "exp10": 3, "expm1": 3, "log": 3, "log2": 3, "log10": 3, "log1p": 2, "logb": 0,
    "sin": 4, "sinh": 4, "tan": 5, "tanh": 5, "tgamma": 16, "ceil": 0, "floor": 0, "trunc": 0, "rint": 0, "round": 0,
    "fabs": 0,
}  # fmt: skip
BINARY = {"atan2": 6, "hypot": 4, "pow": 16, "fmod": 0, "remainder": 0, "fdim": 0.5, "copysign": 0}
# An expression, its value, and the error that OpenCL allows in units of the last place.
FUNCTIONS = [
    *((f"{name}(x)", libm(name), bound) for name, bound in UNARY.items()),
    *((f"{name}(x, y)", libm(name, 2), bound) for name, bound in BINARY.items()),
    ("acospi(x)", lambda x: libm("acos")(x) / math.pi, 5),
    ("asinpi(x)", lambda x: libm("asin")(x) / math.pi, 5),
    ("atanpi(x)", lambda x: libm("atan")(x) / math.pi, 5),
    ("atan2pi(x, y)", lambda x, y: math.atan2(x, y) / math.pi, 6),
    ("sinpi(x)", sinpi, 4),
    ("cospi(x)", cospi, 4),
    ("tanpi(x)", tanpi, 6),
    ("powr(x, y)", powr, 16),
    ("({ int q; remquo(x, y, &q); abs(q) % 8; })", remquo, 0),
    ("({ int e; frexp(x, &e); e; })", lambda x: float(math.frexp(x)[1]), 0),
    ("ilogb(isnormal(x) ? x : 1)", lambda x: float(math.frexp(x)[1] - 1) if x and math.isfinite(x) else 0.0, 0),
    ("rsqrt(x)", rsqrt, 2),
    ("sqrt(x)", libm("sqrt"), 3),
    ("x / y", divide, 2.5),
    ("fract(x, &x)", fract, 1),
    ("modf(x, &x)", lambda x: math.modf(x)[0], 0),
    ("(modf(x, &x), x)", lambda x: math.modf(x)[1], 0),
    ("frexp(x, &(int){0})", lambda x: math.frexp(x)[0], 0),
    ("(sincos(x, &x), x)", libm("cos"), 4),
    ("pown(x, -3)", lambda x: libm("pow", 2)(x, -3), 16),
    ("rootn(x, 3)", libm("cbrt"), 16),
    ("ldexp(x, -9)", lambda x: x / 512, 0),
    ("degrees(x)", math.degrees, 2),
    ("sign(x)", lambda x: 0.0 if math.isnan(x) else math.copysign(x != 0, x), 0),
]


def rows(real, arity, count=1500):
    rng = random.Random(arity)
    columns = [real.samples(rng, count) for _ in range(arity)]
    return [*itertools.product(real.specials(), repeat=arity), *zip(*columns, strict=True)]


def is_close(real, got, wanted, bound):
    """Subnormal results may be flushed, or rounded twice."""
    if math.isnan(wanted) or math.isnan(got):
        return math.isnan(wanted) and math.isnan(got)
    if wanted == 0 or math.isinf(real.round(wanted)):
        return repr(got) == repr(real.round(wanted))
    if abs(wanted) < real.smallest:
        return got == 0 or abs(got - wanted) <= max(bound, 1) * real.ulp(wanted)
    return abs(got - wanted) <= bound * real.ulp(wanted)


def misses(tool, kind, expression, reference, bound, inputs, flags=()):
    operands = [(kind, column) for column in zip(*inputs, strict=True)]
    (results,) = evaluate(tool, [(kind, expression)], operands, flags=flags)
    found = [(row, got, reference(*row)) for row, got in zip(inputs, results, strict=True)]
    return [(row, got, wanted) for row, got, wanted in found if not is_close(REALS[kind], got, wanted, bound)]


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize(("expression", "reference", "bound"), FUNCTIONS, ids=[row[0] for row in FUNCTIONS])
def test_function_is_within_its_bound(tool, kind, expression, reference, bound):
    inputs = rows(REALS[kind], 2 if re.search(r"\by\b", expression) else 1)
    assert misses(tool, kind, expression, reference, bound, inputs) == []


@pytest.mark.parametrize("kind", REALS)
def test_fma_rounds_once(tool, kind):
    real = REALS[kind]

    def fma(x, y, z):
        if not all(map(math.isfinite, (x, y, z))):
            return z if math.isfinite(x) and math.isfinite(y) else x * y + z
        return real.round(Fraction(x) * Fraction(y) + Fraction(z)) if x and y else x * y + z

    inputs = rows(real, 3)
    inputs += [(x, y, real.round(-x * y)) for x, y, _ in inputs[-1500:] if abs(x * y) >= real.smallest]
    # Products that lie exactly between two numbers, where only a tiny addend can decide.
    tie = 1 + math.ldexp(1, -(real.digits // 2)), 1 + math.ldexp(1, real.digits // 2 - real.digits)
    inputs += [(*tie, real.smallest), (*tie, -real.smallest), (*tie, 0.0)]
    assert misses(tool, kind, "fma(x, y, z)", fma, 0, inputs) == []


@pytest.mark.parametrize(
    ("expression", "reference"), [("x / y", divide), ("sqrt(fabs(x))", lambda x, _: math.sqrt(abs(x)))]
)
def test_double_is_correctly_rounded(tool, expression, reference):
    assert misses(tool, "double", expression, reference, 0, rows(REALS["double"], 2, 6000)) == []


@pytest.mark.parametrize("kind", REALS)
def test_nan_loses_to_a_number(tool, kind):
    results = [(kind, f"{name}(x, y)") for name in ("fmin", "fmax", "minmag", "maxmag")]
    operands = [(kind, [math.nan, 2, -3, 2]), (kind, [1, math.nan, 2, -2])]
    assert evaluate(tool, results, operands) == [[1, 2, -3, -2], [1, 2, 2, 2], [1, 2, 2, -2], [1, 2, -3, 2]]


def test_nextafter_steps_through_zero_and_infinity(tool):
    inputs = list(itertools.product(REALS["double"].specials(), repeat=2))
    (got,) = evaluate(tool, [("double", "nextafter(x, y)")], [("double", c) for c in zip(*inputs, strict=True)])
    assert repr(got) == repr([math.nextafter(x, y) for x, y in inputs])


def test_arithmetic_is_not_rearranged(tool, frontend):
    results = [("float", "(x + y) - y"), ("float", "x - x"), ("float", "x * y / y")]
    got = evaluate(tool, results, [("float", [1, math.inf, 2.0**100]), ("float", [1e20, 1, 2.0**70])], frontend)
    assert repr(got) == repr([[0.0, math.inf, 2.0**100], [0.0, math.nan, 0.0], [1.0, math.inf, math.inf]])


def test_lengths_neither_overflow_nor_vanish(tool, frontend):
    expressions = ["length((float2)(3 * x, 4 * x)) / x", "distance((float3)(x), (float3)(4 * x, x, 5 * x)) / x"]
    expressions += [
        "normalize((float4)(3 * x, 0, 4 * x, 0)).z * 6.25f",
        "cross((float4)(1, 2, x, 9), (float4)(1, 7, 0, 9)).z",
    ]
    got = evaluate(tool, [("float", e) for e in expressions], [("float", [1, 2.0**100, 2.0**-100])], frontend)
    assert got == [pytest.approx([5, 5, 5])] * 4


@pytest.mark.parametrize("family", ["half", "native"])
def test_reduced_precision_families(tool, family):
    names = "cos exp exp2 exp10 log log2 log10 sin sqrt tan"
    cases = {f"{name}(x)": libm(name)(0.75) for name in names.split()}
    cases |= {"recip(x)": 1 / 0.75, "rsqrt(x)": 0.75**-0.5, "divide(x, y)": 0.25, "powr(x, y)": 0.75**3}
    got = evaluate(tool, [("float", f"{family}_{text}") for text in cases], [("float", [0.75]), ("float", [3])])
    assert [value for (value,) in got] == pytest.approx(list(cases.values()), abs=1e-3)


def test_wide_vectors_and_second_results(tool, frontend):
    source = """kernel void k(global float8 *x, global int8 *n) {
        local float8 whole;
        float8 v = x[0];
        x[1] = remquo(v, (float8)2, n + 1);
        x[2] = fract(v, &whole);
        x[3] = select(whole, ldexp(v, n[0]), n[0] - 2);
        x[4] = shuffle2(v.lo, fmax(v.hi, 6.0f), as_uint8(n[0]) * 3);
    }"""
    v = [i + 0.25 for i in range(8)]
    after = tool.run(tool.legalize(tool.opencl(source, frontend)), v * 5, list(range(8)) * 2)
    assert after[0][8:24] == [0.25, -0.75] * 4 + [0.25] * 8
    assert after[0][24:] == [0.25, 2.5, 2, 3, 4, 5, 6, 7, 0.25, 3.25, 6.25, 1.25, 6, 7.25, 2.25, 6]
    assert after[1][8:] == [0, 1, 1, 2, 2, 3, 3, 4]


SOURCE = "kernel void k(global float *x) { x[0] = sin(x[0]) + pow(x[1], x[2]) + log10(x[3]); }"


@pytest.mark.parametrize("how", ["option", "module"])
@pytest.mark.parametrize("frontend", ["clang22-O2", "clang15-O2"])
def test_relaxed_maths_uses_vulkans_instructions(tool, frontend, how):
    module = tool.opencl(SOURCE, frontend, ["-cl-fast-relaxed-math"] if how == "module" else [])
    outcome = tool.legalize(module, *(["--native-math"] if how == "option" else []))
    assert " Sin " in outcome.text
    assert "OpFunctionCall" not in outcome.text
    assert tool.run(outcome, [1.0, -2.0, 3.0, 100.0])[0][0] == pytest.approx(math.sin(1) - 8 + 2, abs=1e-3)


def test_only_what_is_used_is_linked(tool):
    outcome = tool.legalize(tool.opencl("kernel void k(global float *x) { x[0] = exp(x[0]); }"))
    linked = [rewrite["message"] for rewrite in outcome.report["rewrites"] if rewrite["kind"] == "linked-function"]
    assert linked == ["linked _Z3expf from libclc"]
    assert outcome.features == []
