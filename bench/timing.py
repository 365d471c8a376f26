"""CPU time and peak memory of commands, and the tables that show them."""

import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.paths import BUILD, LEGALIZE

SECONDS_PER_MEASUREMENT = 0.5
MOST_RUNS = 40


@dataclass
class Cost:
    status: int
    seconds: float
    kilobytes: int


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def once(*command: str | Path, runs: int = 1) -> Cost:
    status, seconds, kilobytes = output_of(BUILD / "bench/measure", str(runs), *command).split()
    return Cost(int(status), float(seconds), int(kilobytes))


def runs_for(seconds: float) -> int:
    return min(MOST_RUNS, int(SECONDS_PER_MEASUREMENT / seconds))


def measure(*command: str | Path) -> Cost:
    """The fastest of as many runs as fit the time allowed."""
    first = once(*command)
    runs = runs_for(first.seconds)
    return min(first, once(*command, runs=runs), key=lambda cost: cost.seconds) if runs else first


def legalize(module: Path, *flags: str) -> Cost:
    return measure(LEGALIZE, *flags, module, "-o", "/dev/null")


def library_seconds(module: Path, flags: Sequence[str], estimate: float) -> float:
    return float(output_of(BUILD / "bench/library", str(runs_for(estimate) + 1), module, *flags))


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"


def file_size(path: Path) -> str:
    return f"{path.stat().st_size / 1000:,.0f} KB"


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
