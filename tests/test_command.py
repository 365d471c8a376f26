"""The command's options, its exit statuses, and what it does to files."""

import json
import os
import pty
import re
import resource
import stat
import struct
import subprocess

import pytest

import manual
from harness.paths import LEGALIZE

LEGAL = manual.framed("OpStore %word_b %input")
ILLEGAL = manual.framed(
    "%p = OpSelect %ptr_Function_uint %condition %local_a %local_b\n%v = OpLoad %uint %p\nOpStore %word_b %v"
)
REFUSED = manual.framed("%result = OpLoad %uint %undeclared")


@pytest.fixture
def legal(tool):
    return tool.assemble(LEGAL)


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "no output is named"),
        (["-o"], "-o needs a value"),
        (["-o", "x", "--report="], "--report needs a value"),
        (["-o", "x", "--frobnicate"], "there is no option '--frobnicate'"),
        (["-o", "x", "--skip"], "there is no option '--skip'"),
        (["-o", "x", "--check=yes"], "--check takes no value"),
        (["-o", "x", "--target-env=vulkan2"], "not 'vulkan2'"),
        (["-o", "x", "--variable-pointers", "always"], "takes auto or never"),
        *((["-o", "x", f"--max-recursion-depth={n}"], "positive number") for n in ("0", "-1", "3x", 2**32)),
        (["a", "b", "-o", "x"], "two inputs"),
        (["--check", "--inline-pointer-functions"], "takes no passes"),
        (["-o", "-", "--report=-"], "would both go to"),
        (["-o", "x", "--report=./x"], "would both go to"),
        (["a", "-o", "x", "--report=a"], "would overwrite the input"),
        (["missing.spv", "-o", "x"], "cannot read 'missing.spv': No such file"),
        ([".", "-o", "x"], "cannot read '.': Is a directory"),
        (["--explain=nonsense"], "no diagnostic has the code 'nonsense'"),
    ],
)
def test_wrong_usage(tool, arguments, complaint):
    done = tool.call(*arguments)
    assert (done.returncode, done.stdout, files_in(tool.folder)) == (2, b"", [])
    assert complaint in done.stderr.decode()


def test_the_manual_and_help_list_the_same_options(tool):
    options, passes = tool.call("--help").stdout.decode().split("\nPasses")
    table = (manual.ROOT / "docs" / "command.md").read_text().split("## Options")[1].split("\n\n")[1]
    assert set(re.findall(r"^  (--[\w-]+)", options, re.M)) == set(re.findall(r"`(--[\w-]+)", table))
    assert "--resolve-pointer-phis" in passes


def test_version(tool):
    assert re.fullmatch(rb"spirv-legalize \d+\.\d+\.\d+\n", tool.call("--version").stdout)


@pytest.mark.parametrize("env", ["1.1spv1.4", "1.2", "1.3", "1.4"])
def test_a_legal_module_goes_through_a_pipe_byte_for_byte(tool, legal, env):
    done = tool.call("-o", "-", "--target-env", f"vulkan{env}", stdin=legal.read_bytes())
    assert (done.returncode, done.stdout, done.stderr) == (0, legal.read_bytes(), b"")


def test_the_other_byte_order(tool, legal):
    data = legal.read_bytes()
    swapped = struct.pack(f">{len(data) // 4}I", *struct.unpack(f"<{len(data) // 4}I", data))
    assert tool.run(tool.legalize(tool.write(swapped)), [7], [0])[1] == [7]


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(ILLEGAL.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(ILLEGAL.replace("\n", "\r").encode(), id="cr"),
        pytest.param(ILLEGAL.encode("utf-8-sig"), id="byte-order-mark"),
        pytest.param(ILLEGAL.strip().encode(), id="no-final-newline"),
        pytest.param(ILLEGAL.replace(" = ", "\t=\t").encode(), id="tabs"),
        pytest.param(f"; caf\xe9\n{ILLEGAL}".encode("latin-1"), id="latin-1-comment"),
    ],
)
def test_assembly_as_editors_save_it(tool, saved):
    plain = tool.legalize(tool.write(ILLEGAL))
    assert tool.run(plain, [7], [0])[1] == [7]
    assert tool.legalize(tool.write(saved)).output.read_bytes() == plain.output.read_bytes()


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "the input is empty"),
        (b"BC\xc0\xde\x35\x14\x00\x00", "LLVM bitcode; run `llvm-spirv`"),
        (b"#version 450\nvoid main() {}\n", "GLSL source; run `glslangValidator -V`"),
        (b"kernel void k() {}\n", "compile it to SPIR-V first"),
        (LEGAL.encode("utf-16"), "UTF-16 text; save it as UTF-8"),
        (b"\x7fELF\x02\x01\x01\x00", "neither a SPIR-V binary nor"),
    ],
)
def test_other_files_are_named(tool, content, advice):
    outcome = tool.refuse(tool.write(content))
    assert outcome.errors == ["not-spirv"]
    assert advice in outcome.stderr


def test_odd_paths(tool, legal):
    legal.rename(tool.folder / "-my input.spv")
    assert tool.call("-o", "my output.spv", "--", "-my input.spv").returncode == 0
    assert (tool.folder / "my output.spv").read_bytes() == (tool.folder / "-my input.spv").read_bytes()


def test_the_output_may_be_the_input(tool):
    module = tool.assemble(ILLEGAL)
    expected = tool.legalize(module).output.read_bytes()
    module.chmod(0o640)
    assert tool.call(module, "-o", module).returncode == 0
    assert (module.read_bytes(), stat.S_IMODE(module.stat().st_mode)) == (expected, 0o640)


def test_a_refusal_leaves_the_old_output_and_writes_the_report(tool):
    old = tool.write(b"old")
    done = tool.call("-o", old, "--report=-", stdin=REFUSED.encode())
    assert (done.returncode, old.read_bytes(), json.loads(done.stdout)["status"]) == (1, b"old", "refused")


def test_a_failed_write_leaves_the_old_output(tool, legal):
    old = tool.write(b"old")
    before = files_in(tool.folder)
    done = subprocess.run(
        [LEGALIZE, legal, "-o", old],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, old.read_bytes(), files_in(tool.folder)) == (2, b"old", before)
    assert b"File too large" in done.stderr


def test_a_report_that_cannot_be_written_stops_the_output(tool, legal):
    assert tool.call(legal, "-o", "out.spv", "--report=missing/report.json").returncode == 2
    assert not (tool.folder / "out.spv").exists()


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_a_link(tool, legal, exists):
    link, target = tool.folder / "folder" / "link", tool.folder / "target"
    link.parent.mkdir()
    link.symlink_to("../target")
    if exists:
        target.write_bytes(b"old")
    assert tool.call(legal, "-o", link).returncode == 0
    assert link.is_symlink()
    assert target.read_bytes() == legal.read_bytes()


def test_devices(tool, legal):
    assert tool.call(legal, "-o", "/dev/null", "--report=/dev/null").returncode == 0
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)
    assert tool.call(legal, "-o", "/dev/stdout").stdout == legal.read_bytes()
    assert b"No space left" in tool.call(legal, "-o", "/dev/full").stderr


def test_a_named_pipe(tool, legal):
    pipe = tool.path(".pipe")
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert tool.call(legal, "-o", pipe).returncode == 0
    assert os.read(reader, 1 << 16) == legal.read_bytes()
    os.close(reader)


def test_a_closed_pipe(legal):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([LEGALIZE, legal, "-o", "-"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"spirv-legalize: error: cannot write '-': Broken pipe\n")


@pytest.mark.parametrize(
    ("variables", "is_colored"),
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_color_on_a_terminal(tool, variables, is_colored):
    reader, terminal = pty.openpty()
    subprocess.run([LEGALIZE, tool.write(REFUSED), "--check"], stderr=terminal, env={"TERM": "xterm", **variables})
    text = os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    assert b"error: " in text
    assert (b"\033[" in text) == is_colored


def test_tracing_follows_the_passes_named(tool):
    passes = ["scalar-replace-pointers", "resolve-pointer-phis"]
    module, flags = tool.assemble(ILLEGAL), [f"--{name}" for name in passes]
    printed = tool.attempt(module, *flags, "--print-all").stderr
    assert re.findall(r"; IR after pass (\S+)", printed)[-2:] == passes
    assert "OpEntryPoint GLCompute" in printed
    timed = tool.attempt(module, *flags, "--time-report").stderr
    assert re.findall(r"^(\S+) +[\d.]+ ms$", timed, re.M)[-2:] == passes


def test_choosing_entry_points(tool):
    module = tool.opencl("\n".join(f"kernel void {n}(global uint *x) {{ *x = {i}; }}" for i, n in enumerate("abc", 1)))
    outcome = tool.legalize(module, "--entry-point=c", "--entry-point", "a")
    assert [entry["name"] for entry in outcome.report["entry_points"]] == ["a", "c"]
    assert tool.run(outcome, [0], entry="c")[0] == [3]
    assert tool.refuse(module, "--entry-point=d").errors == ["no-entry-point"]


def test_choosing_the_only_entry_point_changes_nothing(tool, legal):
    assert tool.legalize(legal, "--entry-point=main").report["status"] == "unchanged"
