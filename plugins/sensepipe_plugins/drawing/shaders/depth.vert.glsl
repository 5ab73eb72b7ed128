#include "instance"

uniform mat4 room_to_clip;

in vec3 position;

void main() {
    gl_Position = room_to_clip * vec4(to_room(vec4(position, 1)), 1);
}
