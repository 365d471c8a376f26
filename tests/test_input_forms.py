"""Input as people really have it."""

import array

import pytest

from harness.judge import disassemble
from harness.paths import TESTDATA

SOURCE = TESTDATA / "shader/select_locals.spvasm"


@pytest.fixture
def module(tool):
    return tool.assemble(SOURCE.read_text(), "1.3")


@pytest.fixture
def expected(tool, module):
    return tool.legalize(module).output.read_bytes()


def test_the_other_byte_order(tool, module, expected):
    words = array.array("I", module.read_bytes())
    words.byteswap()
    assert tool.legalize(tool.write(words.tobytes())).output.read_bytes() == expected


@pytest.mark.parametrize(("prefix", "newline"), [("", "\n"), ("", "\r\n"), ("\ufeff", "\n"), ("\ufeff", "\r\n")])
def test_assembly_text(tool, module, prefix, newline):
    buffers = [[3 * i + 1 for i in range(16)], [100 + 7 * i for i in range(16)], [0] * 16]
    from_text = tool.legalize(tool.write(prefix + disassemble(module).replace("\n", newline), ".txt"))
    assert tool.run(from_text, *buffers, size=4) == tool.run(tool.legalize(module), *buffers, size=4)


@pytest.mark.parametrize("language", [11, 12, 200])
@pytest.mark.parametrize("is_legal", [False, True])
def test_a_source_language_that_spirv_tools_may_not_know(tool, language, is_legal):
    """Slang is 11 and Zig 12. The output is the same as for a known language, and names the same one as the input."""

    def source(number):
        return array.array("I", [3 << 16 | 3, number, 777]).tobytes()

    known = tool.assemble(SOURCE.read_text().replace("OpName", "OpSource GLSL 777\nOpName", 1), "1.3")
    known = tool.legalize(known).output if is_legal else known
    expected = tool.legalize(known).output.read_bytes()
    assert source(2) in expected
    outcome = tool.attempt(tool.write(known.read_bytes().replace(source(2), source(language))))
    assert outcome.report["status"] == ("unchanged" if is_legal else "legalized")
    assert outcome.output.read_bytes() == expected.replace(source(2), source(language))


@pytest.mark.parametrize("arguments", [["-o", "-"], ["-", "-o", "-"]])
def test_standard_streams(tool, module, expected, arguments):
    done = tool.call(*arguments, stdin=module.read_bytes())
    assert (done.returncode, done.stdout, done.stderr) == (0, expected, b"")


def test_paths_with_spaces(tool, module, expected):
    (tool.folder / "my shaders").mkdir()
    module.rename(tool.folder / "my shaders/in put.spv")
    assert tool.call("my shaders/in put.spv", "-o", "my shaders/out put.spv").returncode == 0
    assert (tool.folder / "my shaders/out put.spv").read_bytes() == expected


def test_output_to_a_device_does_not_replace_it(tool, module):
    # Through a link, so that a command which did replace its output would harm only the link.
    sink = tool.folder / "sink"
    sink.symlink_to("/dev/null")
    assert tool.call(module, "-o", sink).returncode == 0
    assert sink.is_symlink() and sink.is_char_device()


def test_output_over_the_input(tool, module, expected):
    assert tool.call(module, "-o", module).returncode == 0
    assert module.read_bytes() == expected


def test_a_refusal_leaves_the_input_that_it_would_have_replaced(tool):
    module = tool.assemble((TESTDATA / "shader/refuse_recursion.spvasm").read_text(), "1.3")
    before = module.read_bytes()
    assert tool.call(module, "-o", module).returncode == 1
    assert module.read_bytes() == before


def test_bitcode_is_named(tool):
    bitcode = tool.produce("clang-15", "--target=spir64", "-emit-llvm", "-c", tool.write("kernel void k() {}", ".cl"))
    message = tool.refuse(bitcode).stderr
    assert "LLVM bitcode" in message and "llvm-spirv" in message


@pytest.mark.parametrize(
    ("content", "name", "remedy"),
    [("#version 450\nvoid main() {}\n", "GLSL source", "glslangValidator"), ("", "empty", "frontend")],
)
def test_other_files_are_named(tool, content, name, remedy):
    message = tool.refuse(tool.write(content)).stderr
    assert name in message and remedy in message
