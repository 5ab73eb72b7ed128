// How much light reaches a point of a map, from 0 to 1. Its rim is clear, so all beyond is lit.
float unshadowed(sampler2DShadow map, vec3 point) {
    point.z = min(point.z, 1.0);
#ifdef SOFTWARE
    return texture(map, point);
#else
    vec2 step = vec2(1.2, 0.5) / float(textureSize(map, 0).x);
    return 0.25 * (texture(map, point + vec3(step.x, step.y, 0))
                 + texture(map, point + vec3(-step.y, step.x, 0))
                 + texture(map, point + vec3(-step.x, -step.y, 0))
                 + texture(map, point + vec3(step.y, -step.x, 0)));
#endif
}

// The same for a point in a light's clip space. A spot's map may be covered to its rim.
float unshadowed(sampler2DShadow map, vec4 point) {
    float is_outside = step(point.w, max(abs(point.x), abs(point.y)));
    return max(is_outside, unshadowed(map, point.xyz / max(point.w, 1e-9) * 0.5 + 0.5));
}
