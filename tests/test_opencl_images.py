"""Images and samplers, run under the validation layer."""

import pytest

from harness.model import Image, Sampler
from harness.numbers import PRAGMAS, pack, unpack

RGBA8_UINT, RGBA8_SINT, R32_FLOAT, RGBA32_FLOAT = 41, 42, 100, 109  # VkFormat
NEAREST = "constant sampler_t S = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"


def ramp(view, *size, first=0):
    """Each texel's red is its index."""
    width, height, depth = [*size, 1, 1][:3]
    return Image(view, R32_FLOAT, size, pack("float", range(first, first + width * height * depth)))


def test_copy_through_helper_with_literal_sampler(tool, frontend):
    source = """__attribute__((noinline)) float4 at(read_only image2d_t image, sampler_t s, int2 p) {
        return read_imagef(image, s, p);
    }
    kernel void k(read_only image2d_t in, write_only image2d_t out) {
        int2 p = (int2)(get_global_id(0), get_global_id(1));
        float2 size = (float2)(get_image_width(in), get_image_height(out));
        write_imagef(out, p, (float4)(at(in, S, p - 1).x, read_imagef(in, p).x, size));
    }"""
    outcome = tool.legalize(tool.opencl(NEAREST + source, frontend))
    assert [a["kind"] for a in outcome.report["entry_points"][0]["arguments"]] == ["sampled_image", "storage_image"]
    assert outcome.report["samplers"] == [
        {
            "set": 2,
            "binding": 0,
            "addressing": "clamp_to_edge",
            "normalized_coordinates": False,
            "filter": "nearest",
            "integer_border": False,
        }
    ]
    after = tool.run(outcome, ramp("2d", 3, 2), Image("2d", RGBA32_FLOAT, (3, 2), bytes(96)), size=(3, 2), strict=True)
    assert unpack("float", after[1]) == [v for i, red in enumerate([0, 0, 1, 0, 0, 1]) for v in (red, i, 3, 2)]


@pytest.mark.parametrize(
    ("sampler", "position", "expected"),
    [
        (Sampler(), [1.9, 1.0], 5),
        (Sampler(is_linear=True), [2.0, 1.0], 3.5),
        (Sampler("clamp"), [-1.0, 1.0], 0),
        (Sampler("repeat", is_normalized=True), [1.3, 0.7], 5),
        (Sampler("mirrored_repeat", is_normalized=True), [1.3, 0.7], 6),
    ],
)
@pytest.mark.parametrize("view", ["2d", "2d_array"])
def test_sampler_argument(tool, view, sampler, position, expected):
    coordinates = "(float2)(p[0], p[1])" if view == "2d" else "(float4)(p[0], p[1], 1, 0)"
    source = f"""kernel void k(read_only image{view}_t in, sampler_t s, global float *p) {{
        *p = read_imagef(in, s, {coordinates}).x;
    }}"""
    image = ramp(view, 4, 2) if view == "2d" else ramp(view, 4, 2, 2, first=-8)
    assert tool.run(tool.legalize(tool.opencl(source)), image, sampler, position, strict=True)[2][0] == expected


@pytest.mark.parametrize(
    ("view", "size", "position", "query", "expected"),
    [
        ("1d", (7,), "5", "get_image_width", [5, 5, 7]),
        ("1d_array", (7, 3), "(int2)(5, 2)", "get_image_array_size", [19, 19, 3]),
        ("2d_array", (7, 3, 2), "(int4)(5, 2, 1, 0)", "get_image_array_size", [40, 40, 2]),
        ("3d", (7, 3, 5), "(int4)(5, 2, 3, 0)", "get_image_depth", [82, 82, 5]),
    ],
)
def test_shapes(tool, frontend, view, size, position, query, expected):
    source = f"""kernel void k(read_only image{view}_t in, global float *out) {{
        out[0] = read_imagef(in, S, {position}).x;
        out[1] = read_imagef(in, {position}).x;
        out[2] = {query}(in);
    }}"""
    outcome = tool.legalize(tool.opencl(NEAREST + source, frontend))
    assert tool.run(outcome, ramp(view, *size), [0.0] * 3, strict=True)[1] == expected


def test_texel_buffers_and_read_write(tool, frontend):
    source = """kernel void k(read_only image1d_buffer_t in, read_write image1d_buffer_t out) {
        int i = get_global_id(0);
        write_imagef(out, i, read_imagef(out, i) + read_imagef(in, 3 - i) * get_image_width(in));
    }"""
    outcome = tool.legalize(tool.opencl(source, frontend))
    assert unpack("float", tool.run(outcome, ramp("buffer", 4), ramp("buffer", 4), size=4)[1]) == [12, 9, 6, 3]


def test_integer_texels_keep_their_sign(tool):
    source = """kernel void k(read_only image2d_t a, read_only image2d_t b, write_only image2d_t c, global int *out) {
        out[0] = read_imagei(a, S, (int2)0).y;
        out[1] = read_imageui(b, (int2)0).y;
        write_imagei(c, (int2)0, (int4)(-1, 2, -3, 4));
    }"""
    outcome = tool.legalize(tool.opencl(NEAREST + source, "clang15-O2"))
    images = [Image("2d", kind, (1, 1), bytes([1, 200, 3, 4])) for kind in (RGBA8_SINT, RGBA8_UINT, RGBA8_SINT)]
    after = tool.run(outcome, *images, bytes(8), strict=True)
    assert (unpack("int", after[3]), unpack("char", after[2])) == ([-56, 200], [-1, 2, -3, 4])
    warned = tool.legalize(tool.opencl(NEAREST + source, "clang22-O2")).report["diagnostics"]
    assert {diagnostic["code"] for diagnostic in warned} == {"image-signedness"}


def test_half_texels_and_channel_queries(tool, frontend):
    source = """kernel void k(read_only image2d_t in, global float *out) {
        out[0] = read_imageh(in, S, (int2)(1, 1)).x;
        out[1] = get_image_channel_order(in) == CLK_R;
        out[2] = get_image_channel_data_type(in) == CLK_HALF_FLOAT;
    }"""
    outcome = tool.legalize(tool.opencl(PRAGMAS + NEAREST + source, frontend))
    image = outcome.report["entry_points"][0]["arguments"][0]
    specs = {image["channel_order_spec_id"]: 0x10B0, image["channel_data_type_spec_id"]: 0x10DD}
    assert tool.run(outcome, ramp("2d", 2, 2), [0.0] * 3, specs=specs)[1] == [3, 1, 1]


def test_image_chosen_at_run_time(tool):
    """LLVM merges the two reads into one, of a selected image."""
    source = """kernel void k(read_only image2d_t a, read_only image2d_t b, global float *out) {
        int i = get_global_id(0);
        float4 texel;
        if (out[i] > 0) texel = read_imagef(a, S, (int2)(i, 0)); else texel = read_imagef(b, S, (int2)(i, 0));
        out[i] = texel.x;
    }"""
    outcome = tool.legalize(tool.opencl(NEAREST + source, "clang15-O2"))
    after = tool.run(outcome, ramp("2d", 4, 1), ramp("2d", 4, 1, first=10), [1.0, 0.0, 0.0, 1.0], size=4, strict=True)
    assert after[2] == [0, 11, 12, 3]


def test_kernels_that_share_a_helper_keep_their_own_bindings(tool, frontend):
    source = """__attribute__((noinline)) float last(read_only image2d_t image) {
        return read_imagef(image, S, (int2)9).x;
    }
    kernel void first(read_only image2d_t in, global float *out) { *out = last(in); }
    kernel void second(global float *out, read_only image2d_t unused, read_only image2d_t in) { *out = last(in); }"""
    outcome = tool.legalize(tool.opencl(NEAREST + source, frontend))
    assert tool.run(outcome, ramp("2d", 2, 2), [0.0], entry="first", strict=True)[1] == [3]
    assert tool.run(outcome, [0.0], ramp("2d", 2, 2), ramp("2d", 3, 2), entry="second", strict=True)[0] == [5]
