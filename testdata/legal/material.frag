#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(constant_id = 7) const int TAPS = 3;
layout(binding = 0) uniform texture2D maps[];
layout(binding = 1) uniform sampler linear;
layout(binding = 2) uniform sampler2D lights[4];
layout(binding = 3, r32ui) uniform uimage2D overdraw;
layout(input_attachment_index = 0, binding = 4) uniform subpassInput behind;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int material;
layout(location = 0) out vec4 colour;
vec4 blur(sampler2D image, out float whole) {
    vec4 taps[TAPS];
    for (int i = 0; i < TAPS; i++)
        taps[i] = texture(image, interpolateAtOffset(uv, vec2(0.1 * i)));
    return modf(taps[material].x, whole) * taps[0];
}
void main() {
    float whole;
    colour = texture(sampler2D(maps[nonuniformEXT(material)], linear), uv) * blur(lights[1], whole);
    switch (material) {
    case 0: discard;
    case 1: colour.x += dFdx(whole);
    case 2: colour += subpassLoad(behind); break;
    default: imageAtomicAdd(overdraw, ivec2(gl_FragCoord.xy), 1u);
    }
}
