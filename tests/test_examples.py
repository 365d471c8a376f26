import subprocess

from harness.device import driver_environment
from harness.paths import BUILD, ROOT


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=driver_environment()).stdout


def test_the_demo_goes_from_rejected_to_right():
    text = output_of(ROOT / "examples/demo.sh", BUILD)
    assert text.index("not allowed") < text.index("inline-pointer-functions: ") < text.index("(valid)")
    assert text.endswith("binding 0: 3 900 4 1\nbinding 1: 5 2 800 6\n")


def test_the_host_binds_buffers_local_memory_and_values(tool):
    source = """kernel void reverse(int bias, local int *row, global int *data) {
        size_t id = get_local_id(0);
        row[id] = data[id];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[id] = row[get_local_size(0) - 1 - id] + bias;
    }"""
    outcome = tool.legalize(tool.opencl(source))
    printed = output_of(BUILD / "examples/host", outcome.output, outcome.report_path, "3", "-10", "12", "1,2,3")
    assert printed == "binding 0: -7 -8 -9\n"
