"""What a case is: a source file, and the dispatches whose results are known."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Check = Callable[[bytes], str | None]  # returns what is wrong, or None
Json = dict[str, Any]


class Failure(Exception):
    def __init__(self, kind: str, detail: str):
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


@dataclass
class Image:
    """An image argument. As a result it is the bytes of its texels."""

    view: str  # 1d, 2d, 3d, 1d_array, 2d_array or buffer
    format: int  # a VkFormat
    size: Sequence[int]  # an array's layers come last
    data: bytes


@dataclass
class Sampler:
    """A sampler argument, in OpenCL's terms."""

    addressing: str = "clamp_to_edge"
    is_normalized: bool = False
    is_linear: bool = False
    integer_border: bool = False


@dataclass
class SameAs:
    """A buffer argument that is an earlier one again, or null if `index` is None."""

    index: int | None


@dataclass
class Link:
    """The device address of byte `offset` of another argument, to be written at byte `at`."""

    at: int
    argument: int
    offset: int = 0


@dataclass
class Linked:
    """A buffer argument, passed by address, in which the host has written pointers."""

    data: bytes
    links: list[Link]


@dataclass
class Argument:
    data: bytes
    check: Check | None = None
    handle: Image | Sampler | SameAs | None = None
    links: list[Link] = field(default_factory=list)


@dataclass
class Run:
    name: str
    entry: str | None  # None: the module's only entry point
    global_size: list[int]
    local_size: list[int]
    arguments: dict[int, Argument]
    dimensions: int = 1
    specs: dict[int, int] = field(default_factory=dict)  # specialization constants beyond the sizes
    repeats: int = 1


@dataclass
class Case:
    name: str
    source: Path
    options: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)  # none: the module need only be valid
    must_refuse: bool = False
    vetted: bool = False  # any frontend faults in it are known, and listed in excluded.txt
    flags: list[str] = field(default_factory=list)  # that the tool needs for this case


def words(values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}I", *(value & 0xFFFFFFFF for value in values))


def unpack_words(data: bytes) -> list[int]:
    return list(struct.unpack_from(f"<{len(data) // 4}I", data))


def expect_words(expected: list[int]) -> Check:
    def check(data: bytes) -> str | None:
        got = unpack_words(data)[: len(expected)]
        return None if got == expected else f"got {got}, expected {expected}"

    return check
