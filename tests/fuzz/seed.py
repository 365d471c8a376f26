"""Fills a folder with the fuzzer's first inputs: the small modules that testdata/ gives."""

import shutil
import sys
from pathlib import Path

from harness import suites

LARGEST_SEED_BYTES = 12288

corpus = Path(sys.argv[1])
corpus.mkdir(parents=True, exist_ok=True)
for suite in ("shader", "cxx", "beyond"):
    for item in suites.inputs(suites.load(suite)):
        module = item.require_module()
        if module.stat().st_size <= LARGEST_SEED_BYTES:
            shutil.copy(module, corpus)
