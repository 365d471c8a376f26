#version 450
layout(local_size_x = 64) in;
layout(binding = 0) restrict readonly buffer In { uint words[]; };
layout(binding = 1) restrict writeonly buffer Out { uint counts[]; };
shared uint bins[256];

void main() {
    uint id = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 256 + id;
    for (uint i = 0; i < 256; i += 64)
        bins[id + i] = 0;
    barrier();
    for (uint i = 0; i < 256; i += 64) {
        uint word = words[first + i];
        for (uint shift = 0; shift < 32; shift += 8)
            atomicAdd(bins[(word >> shift) % 256], 1);
    }
    barrier();
    for (uint i = 0; i < 256; i += 64)
        counts[first + i] = bins[id + i];
}
