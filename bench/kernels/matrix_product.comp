#version 450
layout(local_size_x = 64) in;
layout(binding = 0) restrict readonly buffer A { float a[]; };
layout(binding = 1) restrict readonly buffer B { float b[]; };
layout(binding = 2) restrict writeonly buffer C { float c[]; };
shared float a_tile[8][8], b_tile[8][8];

void main() {
    uint y = gl_LocalInvocationID.x / 8, x = gl_LocalInvocationID.x % 8;
    uint row = gl_WorkGroupID.x / 32 * 8 + y, column = gl_WorkGroupID.x % 32 * 8 + x;
    float sum = 0;
    for (uint step = 0; step < 128; step += 8) {
        a_tile[y][x] = a[row * 128 + step + x];
        b_tile[y][x] = b[(step + y) * 256 + column];
        barrier();
        for (uint i = 0; i < 8; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        barrier();
    }
    c[row * 256 + column] = sum;
}
