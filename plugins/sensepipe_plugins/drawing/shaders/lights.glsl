// A light's columns are: its position, and 1 / range²; its direction, and its radius²;
// its colour times its intensity over pi, and a shadow texel's width; its cone's slope and offset.
#if LIGHTS > 0
uniform mat4 lights[LIGHTS];
#endif
#if SHADOWS > 0
uniform mat4 room_to_shadows[SHADOWS];
uniform sampler2DShadow shadow_map0, shadow_map1, shadow_map2, shadow_map3;
#endif

struct Ray {
    vec3 toward_light;
    float strength;
    float shadow_texel;  // its width here
};

Ray sun_ray(mat4 light, vec3 position) {
    return Ray(-light[1].xyz, 1.0, light[2].w);
}

Ray point_ray(mat4 light, vec3 position) {
    vec3 offset = light[0].xyz - position;
    float squared = max(dot(offset, offset), 1e-12), nearness = inversesqrt(squared);
    float fading = squared * light[0].w;
    float strength = max(1.0 - fading * fading, 0.0) / (squared + light[1].w);
    return Ray(offset * nearness, strength, light[2].w * squared * nearness);
}

Ray spot_ray(mat4 light, vec3 position) {
    Ray ray = point_ray(light, position);
    float within = clamp(light[3].y - light[3].x * dot(ray.toward_light, light[1].xyz), 0.0, 1.0);
    ray.strength *= within * within;
    return ray;
}

// Looking up from a little off the surface keeps it from shading itself.
vec4 lifted(Shaded point, Ray ray) {
    return vec4(point.position + ray.shadow_texel * (1.8 * point.face_normal + ray.toward_light), 1);
}

// EACH_LIGHT lists these. A loop could not index the samplers, nor leave out what a kind lacks.
#define SHINING(kind, i) ray = kind##_ray(lights[i], point.position); ADD(i);
#define SHADOWED(kind, i) ray = kind##_ray(lights[i], point.position); SHADE(i); ADD(i);
#define SHADE(i) ray.strength *= unshadowed(shadow_map##i, room_to_shadows[i] * lifted(point, ray))
#define ADD(i) light += ray.strength * lights[i][2].rgb * reflected(point, ray.toward_light)

vec3 direct_light(Shaded point) {
    vec3 light = vec3(0);
    Ray ray;
    EACH_LIGHT
    return light;
}
