"""Where the programs under test, and the outside tools, are. The environment chooses."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "spvl-conformance"

BUILD = ROOT / os.environ.get("SPVL_BUILD", "build")
LEGALIZE = BUILD / "spirv-legalize"
VKRUN = BUILD / "vkrun"
# A plain build beside a sanitized one, whose shared library Python could not load.
OTHER_BUILD = ROOT / os.environ.get("SPVL_OTHER_BUILD", BUILD)

PREFIXES = {"debian": Path("/usr"), "current": CACHE / "conda"}
TOOLSET = os.environ.get("SPVL_TOOLSET", "debian")
TOOLS = PREFIXES[TOOLSET] / "bin"
DRIVER = PREFIXES[os.environ.get("SPVL_DRIVER", TOOLSET)] / "share/vulkan/icd.d/lvp_icd.x86_64.json"
