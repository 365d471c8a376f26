"""printf, from the kernel through its buffer to the library's formatter."""

import ctypes
import random

import pytest

from harness.model import unpack_words
from harness.numbers import PRAGMAS
from harness.paths import OTHER_BUILD


def formatted(buffer, capacity=None):
    function = ctypes.CDLL(str(OTHER_BUILD / "libspvlegalize.so")).spvl_format_printf
    function.restype = ctypes.c_size_t
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t]
    text = ctypes.create_string_buffer(capacity or function(buffer, len(buffer), None, 0) + 1)
    function(buffer, len(buffer), text, len(text))
    return text.value.decode(errors="replace")


def printed(tool, body, frontend="clang15-O2", size=1):
    source = f"{PRAGMAS}kernel void k(global int *n, global float *f) {{ {body} }}"
    outcome = tool.legalize(tool.opencl(source, frontend))
    return outcome, tool.run(outcome, [-3, 65, 0], [1.5], size=size, local=min(size, 64), strict=True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ('"plain 100%%\\n"', "plain 100%\n"),
        ('"%d|%5u|%-4x|%+03i|%c|%hhu", n[0], n[1], n[1], n[1], n[1], n[0]', "-3|   65|41  |+65|A|253"),
        ('"%ld %#lx", (long)n[0] << 40, (ulong)n[0]', "-3298534883328 0xfffffffffffffffd"),
        ('"%.2f %e %g %a", f[0], f[0], f[0] * 1e30, f[0]', "1.50 1.500000e+00 1.5e+30 0x1.8p+0"),
        (
            '"%v3hhd %.1v4hlf %v2hf", (char3)(n[0]), (float4)(f[0], 2, 3, 4), (half2)(f[0])',
            "-3,-3,-3 1.5,2.0,3.0,4.0 1.500000,1.500000",
        ),
        ('"%s|%6s|%.2s", "four", "abc", "abc"', "four|   abc|ab"),
        ('"%s, %s", n[0] > 0 ? "yes" : "no way", n[1] > 0 ? "true" : "false"', "no way, true"),
    ],
)
def test_conversions(tool, frontend, arguments, expected):
    _, after = printed(tool, f"n[2] = printf({arguments});", frontend)
    assert (formatted(after["printf"]), after[0][2]) == (expected, 0)


def test_printing_a_float_needs_no_doubles(tool):
    outcome, after = printed(tool, 'printf("%f", f[0]);')
    assert (outcome.features, formatted(after["printf"])) == ([], "1.500000")


def test_full_buffer_keeps_whole_records(tool):
    _, after = printed(tool, 'if (printf("item %u\\n", (uint)get_global_id(0))) atomic_inc(n + 2);', size=64000)
    lines = formatted(after["printf"]).splitlines()
    assert len(set(lines)) == len(lines) == 64000 - after[0][2] == (2**18 - 1) // unpack_words(after["printf"])[1]
    assert set(lines) < {f"item {i}" for i in range(64000)}


def test_formatter_survives_short_and_damaged_buffers(tool):
    _, after = printed(tool, 'printf("%s %v2hld %f", "abc", (int2)(n[0]), f[0]);')
    good, rng = after["printf"][:80], random.Random(1)
    assert formatted(good, capacity=6) == "abc -"
    assert {formatted(good[:size]) for size in range(80)} == {"", "abc -3,-3 1.500000"}
    for _ in range(3000):
        damaged = bytearray(good)
        damaged[rng.randrange(80)] = rng.choice([*b"%nsv*\0\xff", rng.randrange(256)])
        assert len(formatted(bytes(damaged))) < 20000
