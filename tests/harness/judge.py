"""Runs the tool on one module and decides whether the outcome is right."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import device
from .model import Case, Failure, Json, unpack_words
from .paths import LEGALIZE, TOOLS

OP_MEMORY_MODEL, OP_ENTRY_POINT, OP_CAPABILITY, OP_FUNCTION = 14, 15, 17, 54
VARIABLE_POINTERS = {4441, 4442}
TIMEOUT_SECONDS = 60


@dataclass
class Outcome:
    """What one run of the command left behind."""

    status: int
    stderr: str
    output: Path  # need not exist
    report_path: Path

    @cached_property
    def report(self) -> Json:
        try:
            report: Json = json.loads(self.report_path.read_text())
        except (OSError, ValueError) as error:
            raise Failure("report", f"{error}; {self.stderr[:300]}") from None
        return report

    @cached_property
    def text(self) -> str:
        return disassemble(self.output)

    @property
    def errors(self) -> list[str]:
        return [item["code"] for item in self.report["diagnostics"] if item["severity"] == "error"]

    @property
    def features(self) -> list[str]:
        return list(self.report["requires"]["features"])


def disassemble(module: Path) -> str:
    return subprocess.run([TOOLS / "spirv-dis", module], capture_output=True, text=True, check=True).stdout


def declarations(module: Path, opcode: int, operand: int = 1) -> set[int]:
    """One operand of each `opcode` instruction ahead of the module's functions."""
    stream = unpack_words(module.read_bytes())
    found, at = set(), 5
    while at < len(stream) and stream[at] & 0xFFFF != OP_FUNCTION:
        if stream[at] & 0xFFFF == opcode:
            found.add(stream[at + operand])
        at += stream[at] >> 16
    return found


def target_env(flags: Sequence[str]) -> str:
    named = [flag.removeprefix("--target-env=") for flag in flags if flag.startswith("--target-env=")]
    return named[-1] if named else "vulkan1.2"


def validate(module: Path, flags: Sequence[str] = ()) -> None:
    """Raises Failure unless `module` is what the command promises under `flags`."""
    done = subprocess.run([TOOLS / "spirv-val", "--target-env", target_env(flags), module], capture_output=True)
    if done.returncode:
        raise Failure("invalid", done.stderr.decode(errors="replace").strip()[:300])
    if "--physical-storage-buffer" not in flags and declarations(module, OP_MEMORY_MODEL) != {0}:
        raise Failure("invalid", "the addressing model is not Logical")
    if "--variable-pointers=never" in flags and declarations(module, OP_CAPABILITY) & VARIABLE_POINTERS:
        raise Failure("invalid", "declares variable pointers, which were ruled out")


def attempt(module: Path, flags: Sequence[str], output: Path) -> Outcome:
    report = output.with_suffix(".json")
    command: list[str | Path] = [LEGALIZE, *flags, module, "-o", output, f"--report={report}"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure("crash", f"no answer in {TIMEOUT_SECONDS} s") from None
    return Outcome(done.returncode, done.stderr, output, report)


def require_success(outcome: Outcome) -> None:
    if outcome.status:
        kind = "refused" if outcome.status == 1 else "crash"
        raise Failure(kind, f"exit {outcome.status}: {outcome.stderr.strip()[:600]}")


def require_refusal(outcome: Outcome) -> None:
    if outcome.status > 1 or outcome.status < 0:
        require_success(outcome)
    if outcome.status == 0 or outcome.output.exists() or not outcome.errors:
        raise Failure("wrong", "must be refused, with an error in the report and no output file")


def judge(case: Case, module: Path, flags: Sequence[str] = ()) -> None:
    """Raises Failure unless the tool does the right thing with `module`."""
    flags = [*flags, *case.flags]
    with tempfile.TemporaryDirectory() as scratch:
        outcome = attempt(module, flags, Path(scratch, "out.spv"))
        if case.must_refuse:
            return require_refusal(outcome)
        require_success(outcome)
        validate(outcome.output, flags)
        if len(outcome.report.get("entry_points", [])) != len(declarations(module, OP_ENTRY_POINT, operand=2)):
            raise Failure("report", "does not list the input's entry points")
        if case.runs:
            device.execute(outcome.output, outcome.report, case.runs)
