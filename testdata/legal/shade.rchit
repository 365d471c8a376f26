#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 colour;
layout(shaderRecordEXT) buffer Record { vec4 albedo[4]; };
void main() { colour = albedo[gl_PrimitiveID] / gl_HitTEXT; }
