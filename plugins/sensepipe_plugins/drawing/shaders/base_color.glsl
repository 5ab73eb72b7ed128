// A surface's own colour and opacity. Each map has a macro, NAME_POINT, for where it is read.
uniform sampler2D color_map;
uniform float material_opacity;
uniform float alpha_cutoff;

in vec3 albedo;
#ifdef HAS_VERTEX_OPACITY
in float own_opacity;
#endif
#ifdef TRANSLUCENT
flat in float instance_opacity;
#endif
#if UV_SETS > 0
in vec2 texture_points[UV_SETS];
#endif

vec2 mirrored(vec2 point, vec2 axes) {
    return mix(point, 1.0 - abs(1.0 - mod(point, 2.0)), axes);
}

// Linear.
vec4 base_color() {
    vec4 base = vec4(albedo, 1);
#if defined(COLOR_POINT) && defined(PAINTED)
    base.a = texture(color_map, COLOR_POINT).a;
#elif defined(COLOR_POINT)
    base *= texture(color_map, COLOR_POINT);
#endif
#ifdef HAS_VERTEX_OPACITY
    base.a *= own_opacity;
#endif
    return base;
}

// From the base colour's alpha. It may discard, so call it after any derivative is taken.
float opacity_from(float alpha) {
    float opacity = 1.0;
#if defined(MASKED)
    if (alpha * material_opacity < alpha_cutoff) discard;
#elif defined(BLENDED)
    opacity = alpha * material_opacity;
#endif
#ifdef TRANSLUCENT
    opacity *= instance_opacity;
#endif
    return opacity;
}
