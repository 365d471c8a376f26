#version 450
layout(binding = 0) uniform Camera { mat4 view; mat4 bones[8]; };
layout(push_constant) uniform Draw { float scale; };
layout(location = 0) in vec3 position;
layout(location = 1) in uvec4 joints;
layout(location = 2) in vec4 weights;
layout(location = 0) out vec3 world;
void accumulate(inout vec4 sum, in mat4 bone, float weight) { sum += bone * vec4(position, 1) * weight; }
void main() {
    vec4 sum = vec4(0);
    for (int i = 0; i < 4; i++)
        accumulate(sum, bones[joints[i]], weights[i]);
    world = sum.xyz * scale;
    gl_Position = view * sum;
    gl_ClipDistance[0] = world.y;
}
