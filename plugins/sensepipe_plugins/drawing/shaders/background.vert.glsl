// One triangle that covers the viewport, at the far plane.
uniform mat3 rays;  // through its corners

out vec3 ray;

void main() {
    ray = rays[gl_VertexID];
    gl_Position = vec4(4.0 * vec2(gl_VertexID % 2, gl_VertexID / 2) - 1.0, 1, 1);
}
