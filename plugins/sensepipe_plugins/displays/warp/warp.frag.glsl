// Filters, masks and blends the picture, in linear light. `uv` spans the part that is shown.
uniform sampler2D picture;     // sRGB, so that it is decoded before it is filtered
uniform sampler2D mask;        // the share of light that each pixel of the window keeps
uniform sampler2D clearances;  // this projector's, and the others': see blending.py
uniform vec4 source;           // where in `picture` that part is: left, bottom, width, height
uniform vec4 viewport;         // in pixels
uniform float gamma;           // 0 for sRGB

in vec2 uv;

out vec4 pixel;

vec3 encoded(vec3 light) {
    vec3 curve = 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055;
    return mix(12.92 * light, curve, step(0.0031308, light));
}

// The mean over this pixel's footprint. A bilinear tap already covers one texel of that.
// TAPS, along each axis, is a constant because software runs an open loop slowly.
vec3 filtered(vec2 along_x, vec2 along_y) {
    vec2 texels = vec2(textureSize(picture, 0));
    vec2 first = source.xy + 0.5 / texels, last = source.xy + source.zw - 0.5 / texels;
    vec2 middle = source.xy + uv * source.zw;
    along_x *= source.zw * max(1.0 - 1.0 / length(along_x * source.zw * texels), 0.0);
    along_y *= source.zw * max(1.0 - 1.0 / length(along_y * source.zw * texels), 0.0);
    float gaps = float(TAPS - 1);
    vec3 sum = vec3(0);
    for (int tap = 0; tap < TAPS * TAPS; tap++) {
        vec2 shift = (vec2(tap % TAPS, tap / TAPS) - 0.5 * gaps) / max(gaps, 1.0);
        vec2 place = middle + shift.x * along_x + shift.y * along_y;
        sum += textureLod(picture, clamp(place, first, last), 0.0).rgb;
    }
    return sum / float(TAPS * TAPS);
}

float blended() {
    vec2 texels = vec2(textureSize(clearances, 0));
    vec2 both = textureLod(clearances, (uv * (texels - 1.0) + 0.5) / texels, 0.0).rg;
    if (both.y <= 0.0) return 1.0;
    both /= max(both.x, both.y);
    return both.x * both.x / dot(both, both);
}

#ifdef EDITING
uniform int pattern;       // 0 for the picture, 1 for the grid, 2 for grey
uniform mat3x2 to_surface; // from `uv` to the squares of the grid, which overlapping projectors share

float on_line(float distance) {
    return clamp(1.2 - abs(distance) / length(vec2(dFdx(distance), dFdy(distance))), 0.0, 1.0);
}

vec3 test_grid() {
    vec2 place = to_surface * vec3(uv, 1), nearest = round(place);
    vec2 lines = clamp(1.2 - abs(place - nearest) / fwidth(place), 0.0, 1.0);
    // Every fourth line is coloured, so that a grid which is a whole square out can be seen to be.
    vec2 is_fourth = step(mod(nearest, 4.0), vec2(0.5));
    vec3 light = vec3(0.015 + 0.015 * mod(floor(place.x) + floor(place.y), 2.0));
    light = mix(light, mix(vec3(0.5), vec3(1, 0.3, 0.05), is_fourth.x), lines.x);
    light = mix(light, mix(vec3(0.5), vec3(0.05, 0.6, 1), is_fourth.y), lines.y);
    vec2 to_edge = min(uv, 1.0 - uv) / fwidth(uv);
    float border = clamp(2.5 - min(to_edge.x, to_edge.y), 0.0, 1.0);
    return mix(light, vec3(1), max(border, on_line(length(place) - 4.0)));
}
#endif

void main() {
    vec2 along_x = dFdx(uv), along_y = dFdy(uv);
    vec2 pixels_within = min(uv, 1.0 - uv) * inversesqrt(along_x * along_x + along_y * along_y);
    vec2 covered = clamp(pixels_within + 0.5, 0.0, 1.0);
    float kept = covered.x * covered.y, share = 1.0;
    vec3 light = filtered(along_x, along_y);
#ifdef MASKED
    kept *= textureLod(mask, (gl_FragCoord.xy - viewport.xy) / viewport.zw, 0.0).r;
#endif
#ifdef BLENDED
    share = blended();
#endif
#ifdef EDITING
    vec3 grid = test_grid();
    if (pattern != 0) light = pattern == 1 ? grid : vec3(0.3);
    if (pattern == 1) share = 1.0;  // or the edges that must be placed would fade away
#endif
    bool is_srgb = gamma == 0.0;
    pixel = vec4(encoded(light * kept * (is_srgb ? share : 1.0)), 1);
#ifdef BLENDED
    if (!is_srgb) pixel.rgb *= pow(share, 1.0 / gamma);
#endif
}
