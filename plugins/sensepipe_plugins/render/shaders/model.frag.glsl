#include "light"

uniform vec3 eye;
uniform vec4 paint;  // replaces the vertex colours, by its alpha
#ifdef TEXTURED
uniform sampler2D picture;
#endif

in vec3 room_position;
in vec3 room_normal;
in vec3 vertex_color;
in vec2 texture_point;

out vec4 pixel;

vec3 to_srgb(vec3 light) {
    return mix(12.92 * light, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

void main() {
    vec3 albedo = mix(vertex_color, paint.rgb, paint.a);
#ifdef TEXTURED
    albedo *= texture(picture, texture_point).rgb;
#endif
    vec3 toward_eye = normalize(eye - room_position);
    // Files wind their faces either way, so light whichever side is in view.
    vec3 face = cross(dFdx(room_position), dFdy(room_position));
    vec3 normal = normalize(room_normal);
    if (dot(normal, face) * dot(face, toward_eye) < 0.0) normal = -normal;

    float sun = max(dot(normal, toward_sun), 0.0) * sunlit(room_position, normal);
    float sky = SKY_LIGHT * (0.45 + 0.2 * normal.y + 0.35 * max(dot(normal, toward_eye), 0.0));
    float gloss = pow(max(dot(normal, normalize(toward_sun + toward_eye)), 0.0), 40.0);
    vec3 light = albedo * (sky + SUN_LIGHT * sun) + 0.12 * gloss * sun * (0.3 + albedo);
    pixel = vec4(to_srgb(min(light, 1.0)), 1);
}
