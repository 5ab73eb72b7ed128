uniform mat4 room_to_clip;
uniform mat4 model;
uniform mat3 normal_matrix;

in vec3 position;
in vec3 normal;
in vec3 color;
in vec2 uv;

out vec3 room_position;
out vec3 room_normal;
out vec3 vertex_color;
out vec2 texture_point;

void main() {
    room_position = (model * vec4(position, 1)).xyz;
    room_normal = normal_matrix * normal;
    vertex_color = color;
    texture_point = uv;
    gl_Position = room_to_clip * vec4(room_position, 1);
}
