"""The benchmark's C++ kernels compute what their GLSL twins do."""

import pytest

from bench import emitted

INVOCATIONS = 2048


@pytest.mark.parametrize("name", emitted.BUFFERS)
def test_cxx_agrees_with_glsl(tool, name, frontend):
    buffers = emitted.BUFFERS[name](INVOCATIONS)
    expected, _ = emitted.run(emitted.from_glsl(tool, name), buffers, INVOCATIONS)
    got, _ = emitted.run(emitted.from_cxx(tool, name, frontend), buffers, INVOCATIONS)
    assert any(expected)
    assert got == expected
