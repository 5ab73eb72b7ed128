#include "light"
#include "srgb"

#ifdef TEXTURED
uniform sampler2D picture;
#endif

in vec3 albedo;
in vec3 facing;
in vec3 shadow_point;
in vec2 texture_point;
#ifdef TRANSLUCENT
flat in float opacity;
#else
const float opacity = 1.0;
#endif

out vec4 pixel;

const float SKY_LIGHT = 0.26;
const float SUN_LIGHT = 0.84;

void main() {
    vec3 color = albedo;
#ifdef TEXTURED
    color *= texture(picture, texture_point).rgb;
#endif
    // Files wind their faces either way, so light whichever side is in view.
    vec3 lit = max(gl_FrontFacing ? facing : -facing, 0.0);
    float sun = lit.x;
#ifdef SHADOWED
    sun *= sunlit(shadow_point);
#endif
    float gloss = lit.z * lit.z;
    for (int doubling = 0; doubling < 4; doubling++) gloss *= gloss;
    vec3 light = color * (SKY_LIGHT * (0.45 + lit.y) + SUN_LIGHT * sun);
    pixel = vec4(to_srgb(min(light + 0.12 * gloss * sun * (0.3 + color), 1.0)), opacity);
}
