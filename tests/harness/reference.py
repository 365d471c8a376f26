"""Runs an input module as it stands on PoCL, to tell a frontend's miscompilation from ours."""

import ctypes as c
import os
import pickle
import subprocess
import sys
from pathlib import Path

from .model import Case
from .paths import CACHE

POCL = CACHE / "pocl"
ADDRESS_QUALIFIER, PRIVATE, LOCAL = 0x1196, 0x119E, 0x119C
READ_WRITE_COPY, ALL_DEVICES, KERNEL_NAMES = 0x21, 0xFFFFFFFF, 0x1168


Job = tuple[str | None, int, list[int], list[int], dict[int, bytes]]  # entry, dimensions, both sizes, arguments


def verdict(case: Case, module: Path) -> str:
    """`right`, `wrong`, or `unknown` where PoCL cannot run the module. Cached beside the module."""
    cached = module.with_suffix(".reference")
    if not cached.exists():
        cached.write_text(compare(case, module))
    return cached.read_text()


def compare(case: Case, module: Path) -> str:
    jobs = [
        (run.entry, run.dimensions, run.global_size, run.local_size, {i: a.data for i, a in run.arguments.items()})
        for run in case.runs
    ]
    environment = os.environ | {
        "OCL_ICD_VENDORS": str(POCL / "etc/OpenCL/vendors"),
        "POCL_KERNEL_CACHE": "0",
        "PYTHONPATH": str(Path(__file__).resolve().parent.parent),
    }
    try:
        done = subprocess.run(
            [sys.executable, "-B", "-m", __name__, module],
            input=pickle.dumps(jobs),
            capture_output=True,
            check=True,
            timeout=120,
            cwd=CACHE,
            env=environment,
        )  # PoCL leaves files behind
    except subprocess.SubprocessError:
        return "unknown"
    problems = (
        argument.check(buffers[index])
        for run, buffers in zip(case.runs, pickle.loads(done.stdout), strict=True)
        for index, argument in run.arguments.items()
        if argument.check
    )
    return "wrong" if any(problems) else "right"


def run_jobs(binary: bytes, jobs: list[Job]) -> list[dict[int, bytes]]:
    cl = c.CDLL(str(POCL / "lib/libOpenCL.so.1"))

    def call(name: str, *arguments: object) -> None:
        if status := getattr(cl, name)(*arguments):
            sys.exit(f"{name}: {status}")

    def create(name: str, *arguments: object) -> c.c_void_p:
        function, status = getattr(cl, name), c.c_int()
        function.restype = c.c_void_p
        handle = c.c_void_p(function(*arguments, c.byref(status)))
        return handle if status.value == 0 else sys.exit(f"{name}: {status.value}")

    platform, device, size = c.c_void_p(), c.c_void_p(), c.c_size_t
    call("clGetPlatformIDs", 1, c.byref(platform), None)
    call("clGetDeviceIDs", platform, c.c_uint64(ALL_DEVICES), 1, c.byref(device), None)
    context = create("clCreateContext", None, 1, c.byref(device), None, None)
    queue = create("clCreateCommandQueueWithProperties", context, device, None)
    program = create("clCreateProgramWithIL", context, binary, size(len(binary)))
    call("clBuildProgram", program, 0, None, b"-cl-kernel-arg-info", None, None)
    names = c.create_string_buffer(1 << 16)
    call("clGetProgramInfo", program, KERNEL_NAMES, size(len(names)), names, None)

    results: list[dict[int, bytes]] = []
    for entry, dimensions, global_size, local_size, arguments in jobs:
        kernel = create("clCreateKernel", program, entry.encode() if entry else names.value)
        buffers = {}
        for index, data in arguments.items():
            space = c.c_uint()
            call("clGetKernelArgInfo", kernel, index, ADDRESS_QUALIFIER, size(4), c.byref(space), None)
            if space.value in (PRIVATE, LOCAL):
                call("clSetKernelArg", kernel, index, size(len(data)), data if space.value == PRIVATE else None)
            else:
                buffers[index] = create("clCreateBuffer", context, c.c_uint64(READ_WRITE_COPY), size(len(data)), data)
                call("clSetKernelArg", kernel, index, size(8), c.byref(buffers[index]))
        call(
            "clEnqueueNDRangeKernel",
            queue,
            kernel,
            dimensions,
            None,
            (size * 3)(*global_size),
            (size * 3)(*local_size),
            0,
            None,
            None,
        )
        results.append({})
        for index, buffer in buffers.items():
            contents = c.create_string_buffer(len(arguments[index]))
            call("clEnqueueReadBuffer", queue, buffer, 1, size(0), size(len(contents)), contents, 0, None, None)
            results[-1][index] = contents.raw
    return results


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(run_jobs(Path(sys.argv[1]).read_bytes(), pickle.load(sys.stdin.buffer))))
