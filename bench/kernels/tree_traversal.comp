#version 450
layout(local_size_x = 64) in;
struct Node { uint key, value, left, right; };
layout(binding = 0) restrict readonly buffer Tree { Node nodes[]; };
layout(binding = 1) restrict readonly buffer In { uint lows[]; };
layout(binding = 2) restrict writeonly buffer Out { uint sums[]; };

void main() {
    uint low = lows[gl_GlobalInvocationID.x], high = low + 8, sum = 0;
    uint pending[16], depth = 0;
    pending[depth++] = 0;
    while (depth != 0) {
        uint node = pending[--depth];
        uint key = nodes[node].key, left = nodes[node].left, right = nodes[node].right;
        if (key >= low && key <= high)
            sum += nodes[node].value;
        if (key > low && left != 0)
            pending[depth++] = left;
        if (key < high && right != 0)
            pending[depth++] = right;
    }
    sums[gl_GlobalInvocationID.x] = sum;
}
