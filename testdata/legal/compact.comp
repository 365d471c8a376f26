#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x_id = 0) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; uint value; };
struct Item { int16_t key; uint8_t tag; dvec2 weight; };
layout(binding = 0) buffer Items { Node head; uint count; Item items[]; };
shared uint total;
uint sum(Node node) {
    uint result = 0;
    for (; uint64_t(node) != 0; node = node.next)
        result += node.value;
    return result;
}
void main() {
    uint carry;
    total = 0;
    barrier();
    if (gl_GlobalInvocationID.x >= items.length())
        return;
    Item item = items[gl_GlobalInvocationID.x];
    atomicAdd(total, subgroupAdd(uaddCarry(item.tag, sum(head), carry)));
    items[atomicAdd(count, carry)] = item;
}
