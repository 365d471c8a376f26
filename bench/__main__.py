"""Prints the benchmarks' tables as Markdown."""

import argparse
import os

from . import emitted, speed

QUICK = {"peer": speed.peer, "scaling": speed.scaling, "features": speed.features, "kernels": emitted.kernels}
ON_APPS = {"clang": speed.clang, "needs": emitted.needs}

parser = argparse.ArgumentParser(prog="bench", description=__doc__)
parser.add_argument(
    "tables",
    nargs="*",
    help=f"by default {' '.join(QUICK)}; after `tests/setup all`, also {' '.join(ON_APPS)}",
    default=list(QUICK),
)
tables = QUICK | ON_APPS
chosen = parser.parse_args().tables
if unknown := set(chosen) - set(tables):
    parser.error(f"there is no table {unknown.pop()}")

# With one worker thread, lavapipe's CPU time is the kernel's own.
os.environ["LP_NUM_THREADS"] = "1"
for name in chosen:
    tables[name]()
