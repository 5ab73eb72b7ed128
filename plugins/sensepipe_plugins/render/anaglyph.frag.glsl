// Both eyes, from side by side into one picture for red and cyan glasses.
#include "srgb"

uniform sampler2D picture;

in vec2 uv;

out vec4 pixel;

// Dubois's least-squares mix, with which a red thing is still seen by both eyes. Row by row.
const mat3 LEFT = mat3(0.437, 0.449, 0.164, -0.062, -0.062, -0.024, -0.048, -0.050, -0.017);
const mat3 RIGHT = mat3(-0.011, -0.032, -0.007, 0.377, 0.761, 0.009, -0.026, -0.093, 1.234);

void main() {
    vec3 left = from_srgb(texture(picture, vec2(uv.x / 2.0, uv.y)).rgb);
    vec3 right = from_srgb(texture(picture, vec2(uv.x / 2.0 + 0.5, uv.y)).rgb);
    pixel = vec4(to_srgb(clamp(left * LEFT + right * RIGHT, 0.0, 1.0)), 1);
}
