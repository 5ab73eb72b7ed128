#version 330
uniform vec2 cycles;
uniform float phase;

in vec2 uv;

out vec4 pixel;

void main() {
    pixel = vec4(vec3(0.5 + 0.5 * cos(radians(360.0) * (dot(cycles, uv) - phase))), 1);
}
