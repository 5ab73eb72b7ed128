vec3 to_srgb(vec3 light) {
    // A minimax fit, within a tenth of a level. In software, `pow` costs a tenth of a frame.
    vec3 root = sqrt(light);
    vec3 curve = 0.298094 * sqrt(root) + 0.833771 * root - 0.055324 * light - 0.076901;
    return mix(12.92 * light, curve, step(0.0031308, light));
}

vec3 from_srgb(vec3 coded) {
    return mix(coded / 12.92, pow((coded + 0.055) / 1.055, vec3(2.4)), step(0.04045, coded));
}
