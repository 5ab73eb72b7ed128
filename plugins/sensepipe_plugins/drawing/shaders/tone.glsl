// Light up to the knee is shown as it is. Above it, highlights roll off toward white and keep their
// hue, by the curve of Khronos's PBR Neutral.
vec3 tone_mapped(vec3 light) {
    const float KNEE = 0.8, HEADROOM = 1.0 - KNEE, DESATURATION = 0.15;
    float peak = max(max(light.r, light.g), max(light.b, KNEE));
    float shown = 1.0 - HEADROOM * HEADROOM / (peak + HEADROOM - KNEE);
    float kept = 1.0 / (DESATURATION * (peak - shown) + 1.0);
    return shown * (light * (kept / peak) + (1.0 - kept));
}
