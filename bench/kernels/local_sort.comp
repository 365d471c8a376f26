#version 450
layout(local_size_x = 64) in;
layout(binding = 0) restrict readonly buffer In { uint items[]; };
layout(binding = 1) restrict writeonly buffer Out { uint sorted[]; };
shared uint cells[64];

void main() {
    uint id = gl_LocalInvocationID.x;
    cells[id] = items[gl_GlobalInvocationID.x];
    for (uint run = 2; run <= 64; run *= 2)
        for (uint gap = run / 2; gap != 0; gap /= 2) {
            barrier();
            uint other = id ^ gap;
            if (other > id) {
                uint low = (id & run) != 0 ? other : id, high = low ^ gap;
                uint a = cells[low], b = cells[high];
                if (a > b) {
                    cells[low] = b;
                    cells[high] = a;
                }
            }
        }
    barrier();
    sorted[gl_GlobalInvocationID.x] = cells[id];
}
