"""Legalizes whole suites of programs, validates each output and runs it on Vulkan."""

import argparse
import os
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import frontends, paths, reference, suites
from .judge import judge
from .model import Case, Failure

# Complaints of the validator about inputs whose meaning is still clear.
HARMLESS = re.compile(
    "before its dominator|has not been defined|multiple times|not listed as an interface|"
    "storage class outside of a function|must be the first instructions|[Mm]erge"
)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", help=f"{', '.join(suites.NAMES)}, or a folder of cases")
    parser.add_argument("--flags", default="", help="passed to the tool; write --flags='--x --y'")
    parser.add_argument("--target-env", default="vulkan1.2")
    parser.add_argument("--frontends", default=",".join(frontends.DEFAULT), help="such as clang22-O1-m32-g")
    parser.add_argument("--only", default="", help="a regular expression over CASE.FRONTEND")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case")
    parser.add_argument("--first-seed", type=int, default=1, help="for csmith")
    parser.add_argument("--programs", type=int, default=100, help="for csmith")
    parser.add_argument("--at-least", type=float, default=100, help="the pass rate, in percent, for exit status 0")
    return parser.parse_args()


def is_fair(case: Case, module: Path) -> bool:
    """Whether the frontend's module means what its source says, as far as can be told."""
    if case.vetted:
        return True
    verdict = reference.verdict(case, module) if case.runs else "unknown"
    complaint = frontends.complaint(module)
    return verdict == "right" or (verdict == "unknown" and (not complaint or bool(HARMLESS.search(complaint))))


def outcome(flags: list[str], item: suites.Input) -> str:
    module = frontends.build(item.case, item.frontend)
    if module is None:
        return "skipped"
    try:
        judge(item.case, module, flags)
    except Failure as failure:
        if failure.kind not in ("crash", "invalid") and not is_fair(item.case, module):
            print(f"SKIP {item.name} {failure.kind}, but the input itself is in doubt", flush=True)
            return "skipped"
        print(f"FAIL {item.name} {failure}\n     input: {module}", flush=True)
        return failure.kind
    return "passed"


def run_suite(suite: str, options: argparse.Namespace) -> Counter[str]:
    cases = suites.load(suite, options.first_seed, options.programs)[:: options.every]
    items = [item for item in suites.inputs(cases, options.frontends.split(",")) if re.search(options.only, item.name)]
    flags = [f"--target-env={options.target_env}", *options.flags.split()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return Counter(pool.map(partial(outcome, flags), items))


def main() -> int:
    options = parse_options()
    for path, remedy in ((paths.LEGALIZE, "make"), (paths.VKRUN, "make harness"), (paths.TOOLS, "tests/setup all")):
        if not path.exists():
            sys.exit(f"conform: {path} does not exist; run {remedy}")
    summaries, good = [], True
    for suite in options.suites:
        counts = run_suite(suite, options)
        skipped, passed = counts.pop("skipped", 0), counts.pop("passed", 0)
        total = passed + counts.total()
        good &= total > 0 and 100 * passed >= options.at_least * total
        details = "".join(f", {count} {kind}" for kind, count in counts.most_common())
        summaries.append(f"{Path(suite).name}: {passed}/{total}{details} ({skipped} lost to the frontend)")
    print("; ".join(summaries))
    return 0 if good else 1
