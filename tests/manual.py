"""Reads the sections of docs/diagnostics.md, and makes modules of their examples."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness.workbench import Workbench

ROOT = Path(__file__).parent.parent
DATA = ROOT / "testdata" / "diagnostics"

# Where each line of an example goes in the frame. The first match counts.
PLACES = {
    "capabilities": r"OpCapability",
    "extensions": r"OpExtension|OpExtInstImport",
    "model": r"OpMemoryModel",
    "strings": r"OpString|OpSource",
    "names": r"OpName",
    "decorations": r"Op(Member)?Decorate",
    "locals": r"OpVariable \S+ Function",
    "globals": r"OpType|Op(Spec)?Constant|OpVariable|DebugSource",
    "body": r"",
}


@dataclass
class Example:
    language: str
    text: str
    flags: list[str]

    def build(self, tool: Workbench) -> Path:
        if self.language == "c":
            return tool.opencl(self.text, "clang22-O0")
        if self.language == "glsl":
            return tool.glsl(self.text)
        is_whole = self.language == "text" or "OpEntryPoint" in self.text
        return tool.write(self.text if is_whole else framed(self.text), ".spvasm")


@dataclass
class Section:
    code: str
    text: str

    def paragraph(self, label: str) -> str | None:
        found = re.search(rf"^{label}: (.*?)(\n\n|\Z)", self.text, re.M | re.S)
        return " ".join(found[1].replace("`", "").split()) if found else None

    @property
    def examples(self) -> list[Example]:
        blocks = re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)```", self.text, re.S)
        return [Example(language, text, re.findall(r"`(--.*?)`", caption)) for caption, language, text in blocks]


def framed(fragment: str) -> str:
    """A whole compute shader, with each line of the fragment in its proper section."""
    function = r"^(%(\w+) = OpFunction .*?OpFunctionEnd\n)"
    parts: dict[str, list[str]] = defaultdict(list)
    for text, name in re.findall(function, fragment, re.M | re.S):
        parts["functions"].append(text)
        parts["names"].append(f'OpName %{name} "{name}"')
    for line in re.sub(function, "", fragment, flags=re.M | re.S).splitlines():
        parts[next(place for place, pattern in PLACES.items() if re.search(pattern, line))].append(line)
    variables = re.findall(r"%(\w+) = OpVariable \S+ (\w+)", fragment)
    parts["names"] += [f'OpName %{name} "{name}"' for name, _ in variables]
    parts["interface"] = [" ".join(f"%{name}" for name, storage in variables if storage != "Function")]
    parts.setdefault("model", ["OpMemoryModel Logical GLSL450"])
    return re.sub(r"\{(\w+)\}", lambda place: "\n".join(parts[place[1]]), (DATA / "frame.spvasm").read_text())


def sections() -> dict[str, Section]:
    _, *pieces = re.split(r"^## (\S+)\n", (ROOT / "docs" / "diagnostics.md").read_text(), flags=re.M)
    return {code: Section(code, text) for code, text in zip(pieces[::2], pieces[1::2], strict=True)}
