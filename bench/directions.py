"""OpenCL C programs that grow in one direction each, to show whether cost keeps in line with size."""

from collections.abc import Callable, Iterable

KERNEL = """kernel void k{name}(global uint *out) {{
uint x = out[get_global_id(0)];
{body}
out[get_global_id(0)] = x;
}}
"""


def kernel(*parts: str, name: str = "") -> str:
    return KERNEL.format(name=name, body="\n".join(parts))


def repeat(template: str, numbers: Iterable[int]) -> str:
    """Each @ becomes the number, and each $ the one before it."""
    return "".join(template.replace("@", str(n)).replace("$", str(n - 1)) + "\n" for n in numbers)


def many_functions(n: int) -> str:
    unit = """uint *pick@(uint *row, uint x) { return row + (x + @) % 4; }
        uint unit@(uint x) { uint row[4] = {x, x + @, x * 3, 7}; *pick@(row, x) += x; return row[0] ^ row[3]; }"""
    return repeat(unit, range(n)) + kernel(repeat("x = unit@(x);", range(n)))


def one_huge_function(n: int) -> str:
    step = "{ uint t = x + @, *p = &t; if (x & 4) *p += out[@]; for (uint i = 0; i < x % 3; i++) *p *= 5; x ^= t; }"
    return kernel(repeat(step, range(n)))


def deep_call_chain(n: int) -> str:
    link = "uint *step@(uint *p, uint x) { *p += x ^ @; return step$(p, x + 1); }"
    start = "uint *step0(uint *p, uint x) { return p; }\n"
    return start + repeat(link, range(1, n)) + kernel(f"uint cell = 0; x = *step{n - 1}(&cell, x);")


def many_pointer_phis(n: int) -> str:
    step = "if (x >> @ % 32 & 1) { t = p; p = q; q = t; } else { p = b + x % 4; } *p += *q + @; x += *p;"
    return kernel("uint a[4] = {x}, b[4] = {1, x}, *p = a, *q = b, *t;", repeat(step, range(n)))


def many_objects_in_one_set(n: int) -> str:
    objects = repeat("uint v@ = x + @;", range(n))
    choices = repeat("if (x == @) p = &v@;", range(n))
    return kernel(objects, "uint *p = &x;", choices, "*p += 1;", repeat("x += v@;", range(n)))


def deep_nesting(n: int) -> str:
    level = "if (x % (@ + 2)) { p += x & 1; x += *p; while (x > @) { x = x / 2 + out[@];"
    return kernel("global uint *p = out;", repeat(level, range(n)), "if (x == 9) break; } *p = x; }" * n)


def huge_arrays(n: int) -> str:
    table = f"constant uint table[{n}] = {{{repeat('@ * 2654435761u,', range(n))}}};\n"
    struct = f"typedef struct {{ uint items[{n}]; global uint *home; }} Big;\n"
    body = f"Big a = {{{{0}}, out}}; a.items[x % {n}] = table[x % {n}]; Big b = a;"
    return table + struct + kernel(body, f"x = *b.home + ((uchar *)b.items)[x % {n}];")


def many_entry_points(n: int) -> str:
    helper = "global uint *larger(global uint *a, global uint *b) { return *a > *b ? a : b; }\n"
    return helper + repeat(kernel("*larger(out, out + @) += x;", name="@"), range(n))


# Each program, with the smaller of its two sizes.
DIRECTIONS: dict[Callable[[int], str], int] = {
    many_functions: 200,
    one_huge_function: 200,
    deep_call_chain: 200,
    many_pointer_phis: 200,
    many_objects_in_one_set: 200,
    deep_nesting: 12,
    huge_arrays: 6000,
    many_entry_points: 200,
}
