#include "base_color"
#include "shadow"
#include "srgb"

uniform sampler2DShadow shadow_map;

in vec3 facing;
in vec3 shadow_point;

out vec4 pixel;

const float SKY_LIGHT = 0.26;
const float SUN_LIGHT = 0.84;

void main() {
    vec4 base = base_color();
    // Files wind their faces either way, so light whichever side is in view.
    vec3 lit = max(gl_FrontFacing ? facing : -facing, 0.0);
    float sun = lit.x;
#ifdef SHADOWED
    sun *= unshadowed(shadow_map, shadow_point);
#endif
    float gloss = lit.z * lit.z;
    for (int doubling = 0; doubling < 4; doubling++) gloss *= gloss;
    vec3 light = base.rgb * (SKY_LIGHT * (0.45 + lit.y) + SUN_LIGHT * sun);
    light += 0.12 * gloss * sun * (0.3 + base.rgb);
    pixel = vec4(to_srgb(min(light, 1.0)), opacity_from(base.a));
}
