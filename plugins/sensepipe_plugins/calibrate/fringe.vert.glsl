#version 330
// One triangle that covers the viewport, drawn with no buffer.
out vec2 uv;

void main() {
    uv = 2.0 * vec2(gl_VertexID % 2, gl_VertexID / 2);
    gl_Position = vec4(2.0 * uv - 1.0, 0, 1);
}
