uniform sampler2D ink;
uniform vec3 color;

in vec2 texture_point;

out vec4 pixel;

void main() {
    pixel = vec4(color, texture(ink, texture_point).r);
}
