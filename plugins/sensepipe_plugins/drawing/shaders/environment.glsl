// Image-based lighting, from the atlas that `prefilter.py` makes.
uniform sampler2D environment;
uniform vec3 environment_tint;
uniform mat3 environment_turn;
uniform float metal_gain;

const float ROUGHEST = 6.0;
const vec2 ATLAS = vec2(1056, 512);

// From 0 to 1 across an octahedral map.
vec2 octahedral(vec3 room_direction) {
    vec3 direction = environment_turn * room_direction;
    direction /= abs(direction.x) + abs(direction.y) + abs(direction.z);
    vec2 outward = 2.0 * step(0.0, direction.xz) - 1.0;
    return 0.5 + 0.5 * (direction.xz + outward * max(-direction.y, 0.0));
}

vec3 atlas_light(vec2 point, float level) {
    float side = float(512 >> int(min(level, 4.0)));
    float left = 1024.0 - 2.0 * side + 32.0 * max(level - 4.0, 0.0);
    return textureLod(environment, (vec2(left, 0) + 0.5 + point * (side - 1.0)) / ATLAS, 0.0).rgb;
}

vec3 environment_light(Shaded point, vec3 color, float metallic) {
    // A rough surface's lobe leans from the mirror's direction toward its normal.
    float alpha = point.roughness * point.roughness;
    vec2 mirror = octahedral(mix(reflect(-point.toward_eye, point.normal), point.normal, alpha));
    float level = ROUGHEST * point.roughness * (2.0 - point.roughness);
    float below = min(floor(level), ROUGHEST - 1.0);
    vec3 radiance = mix(atlas_light(mirror, below), atlas_light(mirror, below + 1.0), level - below);
    vec3 irradiance = atlas_light(octahedral(point.normal), ROUGHEST);
    // A non-metal's 4% of reflection would grey its colour. PBR Neutral takes a fixed 0.04 off for
    // that. This takes off the same share of the light that is there, and so stays linear.
    vec3 haze = 0.04 * (1.0 - metallic) * (1.0 - color) * irradiance;
    vec3 reflection = point.specular * radiance;
    reflection *= mix(1.0, metal_gain, metallic * (1.0 - point.roughness));
    return environment_tint * (point.diffuse * irradiance + max(reflection - haze, 0.0));
}
