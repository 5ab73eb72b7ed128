#include "light"

uniform mat4 room_to_shadow;

in vec3 room_position;

out vec4 pixel;

void main() {
    float sun = sunlit((room_to_shadow * vec4(room_position, 1)).xyz * 0.5 + 0.5);
    pixel = vec4(0, 0, 0, 0.5 * (1.0 - sun));
}
