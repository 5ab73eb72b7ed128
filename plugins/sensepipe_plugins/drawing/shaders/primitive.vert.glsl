uniform mat4 to_clip;
uniform float point_size;

in vec3 position;
in vec3 color;

out vec3 own_color;

void main() {
    own_color = color;
    gl_PointSize = point_size;
    gl_Position = to_clip * vec4(position, 1);
}
