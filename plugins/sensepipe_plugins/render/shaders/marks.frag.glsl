in vec3 mark_color;

out vec4 pixel;

void main() {
    pixel = vec4(mark_color, 1);
}
