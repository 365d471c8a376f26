#version 450
layout(local_size_x = 64) in;
struct Slot { uint key, value; };
layout(binding = 0) restrict readonly buffer Table { Slot slots[]; };
layout(binding = 1) restrict readonly buffer In { uint keys[]; };
layout(binding = 2) restrict writeonly buffer Out { uint values[]; };

void main() {
    uint key = keys[gl_GlobalInvocationID.x], slot = key * key * 2654435761u >> 18, found = slots[slot].key;
    while (found != key && found != 0) {
        slot = (slot + 1) % 16384;
        found = slots[slot].key;
    }
    values[gl_GlobalInvocationID.x] = found == key ? slots[slot].value : 0;
}
