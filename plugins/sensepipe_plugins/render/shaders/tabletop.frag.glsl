#include "light"

in vec3 room_position;

out vec4 pixel;

void main() {
    pixel = vec4(0, 0, 0, 0.5 * (1.0 - sunlit(room_position, vec3(0))));
}
