uniform mat4 room_to_clip;
uniform float point_size;

in vec3 position;
in vec3 color;

out vec3 mark_color;

void main() {
    mark_color = color;
    gl_PointSize = point_size;
    gl_Position = room_to_clip * vec4(position, 1);
}
