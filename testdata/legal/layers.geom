#version 450
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in Corner { vec2 uv; } corners[];
layout(location = 0) out vec2 uv;
void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Position = gl_in[i].gl_Position;
        gl_Layer = gl_InvocationID;
        uv = corners[i].uv;
        EmitVertex();
    }
    EndPrimitive();
}
