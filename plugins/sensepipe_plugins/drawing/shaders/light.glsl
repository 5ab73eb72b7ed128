uniform sampler2DShadow shadow_map;

// How much of the sun reaches a point, from 0 to 1. The map's rim is clear, so all beyond is lit.
float sunlit(vec3 point) {
    point.z = min(point.z, 1.0);
#ifdef SOFTWARE
    return texture(shadow_map, point);
#else
    vec2 step = vec2(1.2, 0.5) / float(textureSize(shadow_map, 0).x);
    return 0.25 * (texture(shadow_map, point + vec3(step.x, step.y, 0))
                 + texture(shadow_map, point + vec3(-step.y, step.x, 0))
                 + texture(shadow_map, point + vec3(-step.x, -step.y, 0))
                 + texture(shadow_map, point + vec3(step.y, -step.x, 0)));
#endif
}
