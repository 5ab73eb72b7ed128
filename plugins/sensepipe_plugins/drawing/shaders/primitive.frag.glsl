in vec3 own_color;

out vec4 pixel;

void main() {
    pixel = vec4(own_color, 1);
}
