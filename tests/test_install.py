"""What `make install` leaves works from outside the checkout."""

import os
import re
import subprocess

import pytest

from harness.judge import validate
from harness.paths import BUILD, LEGALIZE, ROOT, TESTDATA

SHADER = TESTDATA / "shader/select_locals.spvasm"


def run(*command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


def make(*arguments):
    # Leaving out `all` installs the build under test, and keeps several tests from rebuilding it at once.
    run("make", "-C", ROOT, "--old-file=all", f"BUILD={BUILD}", *arguments, MAKEFLAGS="")


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def symbols(library, *options):
    return re.findall(r"^\w+ \w (\S+)", run("nm", "--defined-only", "--extern-only", *options, library), re.M)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


def test_destdir_stages_everything_and_uninstall_removes_only_that(tmp_path):
    stage = tmp_path / "a stage"
    (stage / "opt/x/lib").mkdir(parents=True)
    (stage / "opt/x/lib/other.so").touch()
    make("install", "PREFIX=/opt/x", f"DESTDIR={stage}")
    assert files(stage / "opt/x") >= {
        "bin/spirv-legalize",
        "include/spvlegalize.h",
        "lib/libspvlegalize.a",
        "lib/libspvlegalize.so",
        "lib/libspvlegalize.so.0",
        "lib/cmake/spvlegalize/spvlegalizeConfig.cmake",
        "share/man/man1/spirv-legalize.1",
        "share/bash-completion/completions/spirv-legalize",
    }
    assert "libdir=/opt/x/lib\n" in (stage / "opt/x/lib/pkgconfig/spvlegalize.pc").read_text()
    make("uninstall", "PREFIX=/opt/x", f"DESTDIR={stage}")
    assert files(stage) == {"opt/x/lib/other.so"}


def test_the_shared_library_exports_the_header_and_nothing_else(prefix):
    library = prefix / "lib/libspvlegalize.so"
    declared = re.findall(r"^SPVL_API .*?(spvl_\w+)\(", (prefix / "include/spvlegalize.h").read_text(), re.M)
    assert sorted(symbols(library, "--dynamic")) == sorted(declared)
    assert "soname: [libspvlegalize.so.0]" in run("readelf", "--dynamic", library)


def test_the_static_library_keeps_to_its_prefix_and_has_no_mutable_globals(prefix):
    library = prefix / "lib/libspvlegalize.a"
    assert [name for name in symbols(library) if not name.startswith("spvl_")] == []
    assert re.findall(r" O \.(?:bss|data)(?!\.rel\.ro)\S*\s+\w+ (.*)", run("objdump", "--syms", library)) == []


@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_pkg_config(prefix, tmp_path, linkage):
    options = ["--static"] if linkage == "static" else []
    flags = run("pkg-config", *options, "--cflags", "--libs", "spvlegalize", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    if linkage == "static":
        flags = flags.replace("-lspvlegalize", "-l:libspvlegalize.a")
    run("cc", "-std=c99", "-pedantic-errors", ROOT / "examples/rewrites.c", *flags.split(), "-o", tmp_path / "rewrites")
    search_path = prefix / "lib" if linkage == "shared" else ""
    assert "resolve-pointer-phis: " in run(tmp_path / "rewrites", SHADER, LD_LIBRARY_PATH=search_path)


def test_cmake(prefix, tmp_path):
    run("cmake", "-S", ROOT / "examples/cmake", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", MAKEFLAGS="")
    run("cmake", "--build", tmp_path, MAKEFLAGS="")
    validate(tmp_path / "vulkan.spv", ["--target-env=vulkan1.1"])
    assert '"boost"' in (tmp_path / "report.json").read_text()
    for program in ("rewrites", "rewrites_static"):
        assert "resolve-pointer-phis: " in run(tmp_path / program, SHADER)


def test_the_man_page_has_every_option(prefix):
    page = (prefix / "share/man/man1/spirv-legalize.1").read_text().replace("\\-", "-")
    options = re.findall(r"^  (--[a-z-]+)", run(LEGALIZE, "--help").split("\nPasses")[0], re.M)
    assert len(options) > 10
    assert [option for option in options if option not in page] == []


@pytest.mark.parametrize(
    ("words", "completions"),
    [
        ("--resolve-p", ["--resolve-pointer-phis"]),
        ("--target-env = vulkan1.1", ["vulkan1.1", "vulkan1.1spv1.4"]),
        ("--variable-pointers =", ["auto", "never"]),
        ("--variable-pointers n", ["never"]),
        ("kernel", []),
    ],
)
def test_bash_completion(prefix, words, completions):
    script = f"""source {prefix}/share/bash-completion/completions/spirv-legalize
        COMP_WORDS=(spirv-legalize {words}) COMP_CWORD={len(words.split())}
        _spirv_legalize {prefix}/bin/spirv-legalize
        echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script).split() == completions
