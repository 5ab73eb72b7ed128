#include "shadow"

uniform sampler2DShadow shadow_map;
uniform mat4 room_to_shadow;
uniform float darkness;

in vec3 room_position;

out vec4 pixel;

void main() {
    float light = unshadowed(shadow_map, room_to_shadow * vec4(room_position, 1));
    pixel = vec4(0, 0, 0, darkness * (1.0 - light));
}
