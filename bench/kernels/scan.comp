#version 450
layout(local_size_x = 64) in;
layout(binding = 0) restrict readonly buffer In { uint items[]; };
layout(binding = 1) restrict writeonly buffer Out { uint sums[]; };
shared uint cells[128];

void main() {
    uint id = gl_LocalInvocationID.x, from = 0;
    cells[id] = items[gl_GlobalInvocationID.x];
    barrier();
    for (uint reach = 1; reach < 64; reach *= 2) {
        uint sum = cells[from + id];
        if (id >= reach)
            sum += cells[from + id - reach];
        from ^= 64;
        cells[from + id] = sum;
        barrier();
    }
    sums[gl_GlobalInvocationID.x] = cells[from + id];
}
