"""Each recipe in docs/frontends.md works word for word."""

import os
import re
import subprocess

import pytest

from harness.judge import validate
from harness.paths import BUILD, ROOT, TOOLS

RECIPES = dict(
    re.findall(r"^## ([^\n]*)(?:(?!^## ).)*?^```sh\n(.*?)^```", (ROOT / "docs/frontends.md").read_text(), re.M | re.S)
)


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(tmp_path, title):
    for folder in ("examples", "testdata"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    environment = os.environ | {"PATH": f"{BUILD}:{TOOLS}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-e", "-o", "pipefail", "-c", RECIPES[title]], cwd=tmp_path, env=environment, check=True)
    validate(tmp_path / "vulkan.spv")
