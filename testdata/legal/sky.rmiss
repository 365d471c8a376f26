#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 colour;
void main() { colour = gl_WorldRayDirectionEXT.yyyy; }
