#version 450
layout(triangles, equal_spacing, cw) in;
layout(binding = 0) uniform sampler2D height;
void main() {
    vec4 p = vec4(0);
    for (int i = 0; i < 3; i++)
        p += gl_TessCoord[i] * gl_in[i].gl_Position;
    gl_Position = p + textureLod(height, p.xy, 0);
}
