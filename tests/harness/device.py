"""Binds a run's arguments as the tool's report says, dispatches it, and checks the results."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .model import Argument, Failure, Image, Json, Run, SameAs, Sampler
from .paths import DRIVER, VKRUN

UNIFORM_BUFFER, STORAGE_BUFFER = 6, 7  # VkDescriptorType
IMAGE_DESCRIPTORS = {"sampled_image": 2, "storage_image": 3, "uniform_texel_buffer": 4, "storage_texel_buffer": 5}
VIEW_TYPES = {"buffer": 0, "1d": 0, "2d": 1, "3d": 2, "1d_array": 4, "2d_array": 5}
ADDRESS_MODES = {"repeat": 0, "mirrored_repeat": 1, "none": 2, "clamp_to_edge": 2, "clamp": 3}
SHARED_IDENTITY = 100
UNIFORM_BYTES = 4096
TIMEOUT_SECONDS = 120


@dataclass
class Result:
    buffers: dict[int | str, bytes]  # by argument index, or by role for the module's own
    seconds: float  # CPU time of the fastest repeat


@dataclass
class Job:
    """The lines for vkrun, and the key of each buffer that it will print."""

    lines: list[str] = field(default_factory=list)
    keys: list[int | str] = field(default_factory=list)

    def add_buffer(self, key: int | str, command: str, data: bytes) -> None:
        self.lines.append(f"{command} {padded(data).hex()}")
        self.keys.append(key)

    def read_result(self, output: Iterator[str]) -> Result:
        buffers = {key: bytes.fromhex(next(output)) for key in self.keys}
        return Result(buffers, int(next(output).removeprefix("done ")) / 1e9)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def bind_image(job: Job, slot: Json, image: Image) -> None:
    size, layers = list(image.size), 1
    if image.view.endswith("array"):
        layers = size.pop()
    numbers = [IMAGE_DESCRIPTORS[slot["kind"]], VIEW_TYPES[image.view], image.format, *[*size, 1, 1][:3], layers]
    job.add_buffer(slot["index"], f"image {slot['set']} {slot['binding']} {' '.join(map(str, numbers))}", image.data)


def bind_sampler(job: Job, slot: Json, sampler: Sampler) -> None:
    is_unnormalized = not sampler.is_normalized
    if is_unnormalized and "unnormalized_spec_id" in slot:
        job.lines.append(f"spec {slot['unnormalized_spec_id']} {1 if sampler.is_linear else 2}")
        is_unnormalized = False
    numbers = [ADDRESS_MODES[sampler.addressing], sampler.is_linear, sampler.integer_border, is_unnormalized]
    job.lines.append(f"sampler {slot['set']} {slot['binding']} {' '.join(str(int(n)) for n in numbers)}")


def bind_again(job: Job, slot: Json, original: Json | None) -> None:
    if original is None:
        job.add_buffer(slot["index"], f"buffer {slot['set']} {slot['binding']} {STORAGE_BUFFER}", bytes(4))
    else:
        job.lines.append(f"alias {slot['set']} {slot['binding']} {original['binding']}")
    for each in filter(None, (slot, original)):
        if "identity_spec_id" in each:
            job.lines.append(f"spec {each['identity_spec_id']} {SHARED_IDENTITY if original else 0}")


def bind_arguments(job: Job, run: Run, entry: Json) -> None:
    push = bytearray(entry.get("push_constant_size", 0))
    uniforms: dict[tuple[int, int], bytearray] = {}
    # A shader has no arguments to report: its buffers keep the bindings that it declared.
    declared: list[Json] = [{"index": i, "kind": "storage_buffer", "set": 0, "binding": i} for i in run.arguments]
    for slot in entry.get("arguments") or declared:
        index, kind = slot["index"], slot["kind"]
        argument = run.arguments.get(index, Argument(bytes(slot.get("size", 4))))
        data, handle = argument.data, argument.handle
        block = push
        if "offset" in slot and "set" in slot:
            block = uniforms.setdefault((slot["set"], slot["binding"]), bytearray(UNIFORM_BYTES))
        if isinstance(handle, Image):
            bind_image(job, slot, handle)
        elif isinstance(handle, Sampler):
            bind_sampler(job, slot, handle)
        elif isinstance(handle, SameAs):
            bind_again(job, slot, None if handle.index is None else entry["arguments"][handle.index])
        elif kind == "storage_buffer":
            job.add_buffer(index, f"buffer {slot['set']} {slot['binding']} {STORAGE_BUFFER}", data)
        elif kind == "device_address":
            job.add_buffer(index, f"address {slot['offset']}", data)
        elif kind == "workgroup":
            job.lines.append(f"spec {slot['spec_id']} {-(-len(data) // slot['element_size'])}")
        elif kind in ("push_constant", "uniform_member"):
            data = data[: slot["size"]]
            block[slot["offset"] : slot["offset"] + len(data)] = data
        else:
            raise Failure("report", f"argument {index} has the unexpected kind {kind}")
    for (descriptor_set, binding), block in uniforms.items():
        job.add_buffer("uniforms", f"buffer {descriptor_set} {binding} {UNIFORM_BUFFER}", bytes(block))
    if push:
        job.lines.append(f"push {padded(bytes(push)).hex()}")


def write_links(job: Job, run: Run) -> None:
    for index, argument in run.arguments.items():
        for link in argument.links:
            job.lines.append(f"link {job.keys.index(index)} {link.at} {job.keys.index(link.argument)} {link.offset}")


def plan(run: Run, report: Json) -> Job:
    entries = report["entry_points"]
    entry = {entry["name"]: entry for entry in entries}[run.entry] if run.entry else entries[0]
    job = Job()
    bind_arguments(job, run, entry)
    write_links(job, run)
    for buffer in report.get("buffers", []):
        data = bytes.fromhex(buffer.get("data", "")).ljust(buffer["size"], b"\0")
        job.add_buffer(buffer["role"], f"buffer {buffer['set']} {buffer['binding']} {STORAGE_BUFFER}", data)
    for slot in report.get("samplers", []):
        is_linear = slot["filter"] == "linear"
        bind_sampler(
            job, slot, Sampler(slot["addressing"], slot["normalized_coordinates"], is_linear, slot["integer_border"])
        )
    local_size = entry.get("workgroup_size") or run.local_size
    specs = dict(zip(entry.get("workgroup_size_spec_ids", []), local_size, strict=False))
    if "work_dim_spec_id" in entry:
        specs[entry["work_dim_spec_id"]] = run.dimensions
    job.lines += [f"spec {spec_id} {value}" for spec_id, value in (specs | run.specs).items()]
    groups = " ".join(str(total // size) for total, size in zip(run.global_size, local_size, strict=True))
    job.lines.append(f"dispatch {entry['name']} {groups} {run.repeats}")
    return job


def driver_environment() -> dict[str, str]:
    return os.environ | {"VK_ICD_FILENAMES": str(DRIVER)}


def dispatch(module: Path, report: Json, runs: list[Run], strict: bool = False) -> list[Result]:
    """If `strict`, the device has only the reported features, and the validation layer must not complain."""
    only = ["--only", *report["requires"]["features"]] if strict or "SPVL_STRICT" in os.environ else []
    try:
        jobs = [plan(run, report) for run in runs]
    except (KeyError, IndexError) as missing:
        raise Failure("report", f"lacks {missing}") from None
    script = "".join(line + "\n" for job in jobs for line in job.lines).encode()
    try:
        done = subprocess.run(
            [VKRUN, module, *only], input=script, capture_output=True, timeout=TIMEOUT_SECONDS, env=driver_environment()
        )
    except subprocess.TimeoutExpired:
        raise Failure("driver", f"no answer in {TIMEOUT_SECONDS} s") from None
    if done.returncode:
        raise Failure("driver", f"exit {done.returncode}: {done.stderr.decode(errors='replace').strip()[:300]}")
    output = iter(done.stdout.decode().splitlines())
    return [job.read_result(output) for job in jobs]


def execute(module: Path, report: Json, runs: list[Run]) -> None:
    """Raises Failure unless every run gives its known answer."""
    for run, result in zip(runs, dispatch(module, report, runs), strict=True):
        for index, argument in run.arguments.items():
            if not argument.check:
                continue
            if index not in result.buffers:
                raise Failure("report", f"{run.name}: argument {index} is not a buffer")
            if problem := argument.check(result.buffers[index]):
                raise Failure("wrong", f"{run.name}: argument {index}: {problem}")
