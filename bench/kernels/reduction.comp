#version 450
layout(local_size_x = 64) in;
layout(binding = 0) restrict readonly buffer In { uint items[]; };
layout(binding = 1) restrict writeonly buffer Out { uint sums[]; };
shared uint cells[64];

void main() {
    uint id = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 1024 + id, total = 0;
    for (uint i = 0; i < 16; i++)
        total += items[first + 64 * i];
    cells[id] = total;
    for (uint reach = 32; reach != 0; reach /= 2) {
        barrier();
        if (id < reach)
            cells[id] += cells[id + reach];
    }
    if (id == 0)
        sums[gl_WorkGroupID.x] = cells[0];
}
