uniform vec3 toward_sun;
uniform mat4 room_to_shadow;
uniform float shadow_texel;  // its width in the room
uniform sampler2DShadow shadow_map;

const float SKY_LIGHT = 0.26;
const float SUN_LIGHT = 0.84;

// How much of the sun reaches a point, from 0 to 1.
float sunlit(vec3 position, vec3 normal) {
    // Looking up from a little off the surface keeps it from shading itself.
    vec3 point = (room_to_shadow * vec4(position + 3.0 * shadow_texel * normal, 1)).xyz;
    point = point * 0.5 + 0.5;
    if (any(lessThan(point.xy, vec2(0))) || any(greaterThan(point.xy, vec2(1)))) return 1.0;
    point.z = min(point.z, 1.0);
    vec2 step = vec2(1.2, 0.5) / float(textureSize(shadow_map, 0).x);
    return 0.25 * (texture(shadow_map, point + vec3(step.x, step.y, 0))
                 + texture(shadow_map, point + vec3(-step.y, step.x, 0))
                 + texture(shadow_map, point + vec3(-step.x, -step.y, 0))
                 + texture(shadow_map, point + vec3(step.y, -step.x, 0)));
}
