"""What a test needs to go from source text to results on Vulkan. conftest.py offers it as the `tool` fixture."""

import struct
import subprocess
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from . import device, frontends, judge
from .judge import Outcome
from .model import Argument, Case, Failure, Image, Linked, Run, SameAs, Sampler, unpack_words, words
from .paths import LEGALIZE, TOOLS

Handle = Image | Sampler | SameAs | Linked
Value = bytes | int | float | list[int] | list[float]


def is_floats(value: Value) -> bool:
    return isinstance(value, list) and any(isinstance(item, float) for item in value)


def encode(value: Value) -> bytes:
    if isinstance(value, bytes):
        return value
    items: list[Any] = value if isinstance(value, list) else [value]
    return struct.pack(f"<{len(items)}f", *items) if is_floats(items) else words(items)


def argument(value: Value | Handle) -> Argument:
    if isinstance(value, Linked):
        return Argument(value.data, links=value.links)
    return Argument(b"", handle=value) if isinstance(value, Handle) else Argument(encode(value))


def decode(data: bytes, like: Value | Handle) -> Value:
    if isinstance(like, Handle):
        return data
    if isinstance(like, bytes):
        return data[: len(like)]
    return list(struct.unpack(f"<{len(data) // 4}f", data)) if is_floats(like) else unpack_words(data)


def three(size: int | Sequence[int]) -> list[int]:
    return [*([size] if isinstance(size, int) else size), 1, 1][:3]


class Workbench:
    def __init__(self, folder: Path):
        self.folder = folder
        self.serial = count()

    def path(self, suffix: str) -> Path:
        """A file name that is not yet in use."""
        return self.folder / f"{next(self.serial)}{suffix}"

    def write(self, content: str | bytes, suffix: str = ".spv") -> Path:
        path = self.path(suffix)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def produce(self, *command: str | Path) -> Path:
        """Runs an outside tool with `-o FILE` added, and returns the file."""
        out = self.path(".spv")
        done = subprocess.run([*command, "-o", out], capture_output=True, text=True, errors="replace", timeout=60)
        if done.returncode:
            raise Failure(Path(command[0]).name, done.stdout + done.stderr)
        return out

    def compile(self, source: Path, frontend: str, options: Sequence[str]) -> Path:
        out = self.path(".spv")
        if error := frontends.first_error(frontends.commands(Case("", source, list(options)), frontend, out)):
            raise Failure("frontend", error)
        return out

    def opencl(self, text: str, frontend: str = "clang22-O2", options: Sequence[str] = ("-cl-std=CL2.0",)) -> Path:
        return self.compile(self.write(text, ".cl"), frontend, options)

    def cxx(self, text: str, frontend: str = "clang22-O2", options: Sequence[str] = ()) -> Path:
        return self.compile(self.write(text, ".clcpp"), frontend, ["-cl-std=clc++2021", *options])

    def glsl(self, text: str, stage: str = "comp", env: str = "vulkan1.2", options: Sequence[str] = ()) -> Path:
        return self.produce("glslangValidator", "--target-env", env, *options, self.write(text, f".{stage}"))

    def assemble(self, text: str, version: str = "1.4") -> Path:
        """Numeric ids are kept, so that a test can look for them in the report."""
        source = self.write(text, ".spvasm")
        return self.produce(TOOLS / "spirv-as", "--preserve-numeric-ids", "--target-env", f"spv{version}", source)

    def call(self, *arguments: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Runs the command with exactly these arguments, in the test's folder."""
        return subprocess.run(
            [LEGALIZE, *arguments], input=stdin, capture_output=True, cwd=self.folder, timeout=judge.TIMEOUT_SECONDS
        )

    def attempt(self, module: Path, *flags: str) -> Outcome:
        return judge.attempt(module, flags, self.path(".spv"))

    def legalize(self, module: Path, *flags: str) -> Outcome:
        """Requires success, and an output that spirv-val accepts for the target."""
        outcome = self.attempt(module, *flags)
        judge.require_success(outcome)
        judge.validate(outcome.output, flags)
        return outcome

    def refuse(self, module: Path, *flags: str) -> Outcome:
        """Requires exit status 1, an error in the report, and no output."""
        outcome = self.attempt(module, *flags)
        judge.require_refusal(outcome)
        return outcome

    def run(
        self,
        outcome: Outcome,
        *arguments: Value | Handle,
        size: int | Sequence[int] = 1,
        local: int | Sequence[int] | None = None,
        entry: str | None = None,
        specs: dict[int, int] | None = None,
        strict: bool = False,
    ) -> dict[int | str, Value]:
        """Returns each buffer afterwards, in the form it was given in, by argument index or by role."""
        given = {index: argument(value) for index, value in enumerate(arguments)}
        dimensions = 1 if isinstance(size, int) else len(size)
        run = Run("test", entry, three(size), three(local or size), given, dimensions, specs or {})
        (result,) = device.dispatch(outcome.output, outcome.report, [run], strict)
        return {
            key: decode(data, arguments[key]) if isinstance(key, int) and key in given else data
            for key, data in result.buffers.items()
        }
