#include "base_color"
#include "brdf"
#include "shadow"
#include "lights"
#include "environment"
#include "tone"
#include "srgb"

uniform vec3 eye;
uniform vec2 metallic_roughness;
uniform vec2 ignores_map;  // for each of those two, 1 if the model has given its own
uniform float normal_strength;
uniform float occlusion_strength;
uniform vec3 emissive;
uniform sampler2D metallic_roughness_map, normal_map, occlusion_map, emissive_map;

in vec3 room_position;
in vec3 room_normal;
#ifdef HAS_TANGENT
in vec4 room_tangent;
#endif

out vec4 pixel;

vec3 unit(vec3 vector) {
    return vector * inversesqrt(max(dot(vector, vector), 1e-37));
}

// On the triangle's front.
vec3 front_normal(vec3 toward_eye) {
#ifdef HAS_NORMAL
    return unit(room_normal);
#else
    vec3 normal = unit(cross(dFdx(room_position), dFdy(room_position)));
    return (dot(normal, toward_eye) > 0.0) == gl_FrontFacing ? normal : -normal;
#endif
}

vec3 bumped(vec3 normal) {
#ifdef NORMAL_POINT
    vec3 slope = texture(normal_map, NORMAL_POINT).xyz * 2.0 - 1.0;
#ifdef HAS_TANGENT
    vec3 along_u = unit(room_tangent.xyz);
    vec3 along_v = room_tangent.w * cross(normal, along_u);
#else
    vec3 across = dFdx(room_position), up = dFdy(room_position);
    vec2 uv_across = dFdx(NORMAL_POINT), uv_up = dFdy(NORMAL_POINT);
    float handedness = sign(uv_across.x * uv_up.y - uv_across.y * uv_up.x);
    vec3 along_u = handedness * (across * uv_up.y - up * uv_across.y);
    vec3 along_v = handedness * (up * uv_across.x - across * uv_up.x);
    along_u = unit(along_u - normal * dot(normal, along_u));
    along_v = unit(along_v - normal * dot(normal, along_v));
#endif
    return unit(normal_strength * (slope.x * along_u + slope.y * along_v) + slope.z * normal);
#else
    return normal;
#endif
}

void main() {
    vec4 base = base_color();
    vec2 finish = metallic_roughness;
#ifdef METALLIC_ROUGHNESS_POINT
    finish *= max(texture(metallic_roughness_map, METALLIC_ROUGHNESS_POINT).bg, ignores_map);
#endif
    vec3 toward_eye = unit(eye - room_position), normal = front_normal(toward_eye);
#ifdef HAS_NORMAL
    // Where a pixel spans a curve, a highlight would flicker unless it were as broad.
    vec3 bend = fwidth(normal);
    finish.y = max(finish.y, min(sqrt(0.25 * max(bend.x, max(bend.y, bend.z))), 0.5));
#endif
    finish = clamp(finish, 0.0, 1.0);
    float side = gl_FrontFacing ? 1.0 : -1.0;
    vec3 color = clamp(base.rgb, 0.0, 1.0);
    Shaded point = shaded(
        room_position, side * normal, side * bumped(normal), toward_eye, color, finish.x, finish.y);
    vec3 light = vec3(0);
#ifdef ENVIRONMENT
    light = environment_light(point, color, finish.x);
#endif
#ifdef OCCLUSION_POINT
    light *= mix(1.0, texture(occlusion_map, OCCLUSION_POINT).r, occlusion_strength);
#endif
    light = tone_mapped(light + direct_light(point));
    // A glow is added afterwards, so that in the dark it is exactly its colour.
#if defined(EMISSIVE_POINT)
    light += emissive * texture(emissive_map, EMISSIVE_POINT).rgb;
#elif defined(EMISSIVE)
    light += emissive;
#endif
    pixel = vec4(to_srgb(clamp(light, 0.0, 1.0)), opacity_from(base.a));
}
