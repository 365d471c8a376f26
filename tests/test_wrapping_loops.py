"""Loops that end because their counter wraps. Mesa unrolls such a loop the wrong number of times, if it can."""

import itertools
import operator

import pytest

from manual import framed

COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}

# What stands before the loop, the counter's name, and what follows. A loop over `rest` keeps the struct in memory
# until the driver unrolls it.
PLACES = {
    "variable": ("{type} i;", "i", ""),
    "memory": ("struct {{ {type} i, rest[2]; }} s = {{0}};", "s.i", "for (int j = 0; j < 2; j++) sum += s.rest[j];"),
}
SHAPES = [
    "for ({i} = {first}; {i} {op} {limit}; {i} = add({i}, {step})) sum = sum * 3 + 1;",
    "{i} = {first}; do {{ sum = sum * 3 + 1; {i} = add({i}, {step}); }} while ({i} {op} {limit});",
    "for ({i} = {first};; {i} = add({i}, {step})) {{ if (!({i} {op} {limit}) || at) break; sum = sum * 3 + 1; }}",
]


def wrapping_loops(low, high):
    """Each counter starts near one end of its range, and moves away from a limit that is near the other."""
    for op, stride, room in itertools.product(COMPARISONS, [1, 3], [4, 17]):
        if op.startswith(">"):
            yield op, high - 7, stride, low + room
        else:
            yield op, low + 7, -stride, high - room


def outcome_of(loop, low, high):
    op, counter, step, limit = loop
    total = 0
    while COMPARISONS[op](counter, limit):
        total, counter = total * 3 + 1, (counter + step - low) % (high - low + 1) + low
    return [total, counter % 2**32]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("name", "width"), [("int", 32), ("long", 64)])
@pytest.mark.parametrize("is_signed", [False, True], ids=["unsigned", "signed"])
@pytest.mark.parametrize("compiler", ["clang15-O0", "clang22-O0"])  # At -O2 no loop is left.
def test_ends_at_the_first_value_past_the_limit(tool, compiler, is_signed, name, width, place):
    low = -(2 ** (width - 1)) if is_signed else 0
    high, kind = low + 2**width - 1, name if is_signed else f"u{name}"
    before, counter, after = PLACES[place]
    code, expected = [], []
    for shape, loop in itertools.product(SHAPES, wrapping_loops(low, high)):
        first, step, limit = (f"({kind}){value % 2**64}ul" for value in loop[1:])
        text = shape.format(i=counter, op=loop[0], first=first, step=step, limit=limit)
        code.append(f"{{ uint sum = 0; {before.format(type=kind)} {text} {after} *out++ = sum; *out++ = {counter}; }}")
        expected += outcome_of(loop, low, high)
    # A buffer of the counter's type keeps its width in the output.
    source = f"""static {kind} add({kind} x, {kind} y) {{ return (ulong)x + (ulong)y; }}
        kernel void k(global uint *out, global {kind} *kept, uint at) {{ *kept = at; {" ".join(code)} }}"""
    outcome = tool.legalize(tool.opencl(source, compiler))
    assert tool.run(outcome, [0] * len(expected), [0, 0], 0)[0] == expected


def test_a_loop_that_ends_on_a_carry(tool):
    """Mesa 26 ran it the wrong number of times while its test was x + 1 < x."""
    loop = """
OpCapability Int16
%ushort = OpTypeInt 16 0
%first = OpConstant %ushort 65522
%step = OpConstant %ushort 1
OpBranch %loop
%loop = OpLabel
%x = OpPhi %ushort %first %start %next %loop
%sum = OpPhi %uint %input %start %twice %loop
%twice = OpIMul %uint %sum %uint_2
%next = OpIAdd %ushort %x %step
%carry = OpULessThan %bool %next %x
OpBranchConditional %carry %done %loop
%done = OpLabel
OpStore %word_b %twice"""
    assert tool.run(tool.legalize(tool.write(framed(loop), ".spvasm")), [3], [0])[1] == [3 << 14]


def test_ordinary_loops_stay_countable(tool, frontend):
    source = """kernel void k(global uint *io) {
        uint n = io[0], sum = 0;
        for (uint i = 0; i < 40; i++) sum = sum * 3 + n;
        for (uint i = n; i > 2; i--) sum = sum * 3 + i;
        for (uint i = n; i > 1; i >>= 1) sum = sum * 3 + i;
        for (int i = n; i >= 0; i -= 2) sum = sum * 3 + i;
        for (uint i = n; i > 0; i &= i - 1) sum = sum * 3 + i;
        io[0] = sum;
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert "disguised-loop-test" not in [rewrite["kind"] for rewrite in outcome.report["rewrites"]]
    total = 0
    for term in [5] * 40 + [5, 4, 3] + [5, 2] + [5, 3, 1] + [5, 4]:
        total = total * 3 + term
    assert tool.run(outcome, [5])[0] == [total % 2**32]
