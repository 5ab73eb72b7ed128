// The rows of one instance's matrix, from its mesh to the room.
in vec4 to_x;
in vec4 to_y;
in vec4 to_z;

vec3 to_room(vec4 point) {
    return vec3(dot(to_x, point), dot(to_y, point), dot(to_z, point));
}
