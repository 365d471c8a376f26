#version 450
layout(local_size_x = 64) in;
layout(binding = 0) restrict readonly buffer In { vec4 pixels[]; };
layout(binding = 1) restrict writeonly buffer Out { vec4 blurred[]; };

void main() {
    int centre = int(gl_GlobalInvocationID.x) + 257;
    vec4 sum = vec4(0);
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += pixels[centre + dy * 256 + dx] * ((dx != 0 ? 1.0 : 2.0) * (dy != 0 ? 1.0 : 2.0));
    blurred[gl_GlobalInvocationID.x] = sum * 0.0625;
}
