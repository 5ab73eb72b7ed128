#include "srgb"
#include "tone"

uniform sampler2D picture;  // equirectangular
uniform float level;  // given, as derivatives would jump at its seam
uniform vec3 tint;

in vec3 ray;

out vec4 pixel;

const float PI = 3.14159265;

void main() {
    vec2 point = 0.5 + vec2(0.5 * atan(ray.x, -ray.z), atan(ray.y, length(ray.xz))) / PI;
    vec3 color = textureLod(picture, point, level).rgb;
#if defined(HDR)
    color = to_srgb(tone_mapped(tint * color));
#elif defined(TINTED)
    color = to_srgb(min(tint * from_srgb(color), 1.0));
#endif
    pixel = vec4(color, 1);
}
