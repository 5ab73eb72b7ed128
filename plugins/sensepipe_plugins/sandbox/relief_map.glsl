// Elevation colours, hill shading, contour lines and water. `relief_map.py` makes its mesh.
const float SHALLOWEST = -0.008, DEEPEST = 0.043, FASTEST = 0.5;
const vec3 SUN = normalize(vec3(-0.55, 0.7, -0.45));

uniform vec3 colors[12];
uniform int color_count;
uniform float lowest, highest, contours;
uniform vec3 shallow, deep;
uniform vec3 showers[4];  // x, z and radius
uniform float phase;  // 0 to 1 in a minute. All that moves has a whole number of cycles in that

in vec3 local_position;
in vec3 normal;
in vec4 color;  // the water's depth, and its velocity along x and z
out vec4 pixel;

float fade(float full, float gone, float value) {
    return 1.0 - smoothstep(full, gone, value);
}

vec3 elevation_color(float height) {
    float along = clamp((height - lowest) / (highest - lowest), 0.0, 1.0) * float(color_count - 1);
    vec3 mixed = colors[0];
    for (int i = 1; i < 12; i++) {
        mixed = mix(mixed, colors[i], clamp(along - float(i - 1), 0.0, 1.0));
    }
    return mixed;
}

// How much of this pixel a line covers. Lines fade where they would crowd, and on a flat.
float contour(float height) {
    float level = height / contours, nearest = round(level);
    float per_pixel = max(length(vec2(dFdx(level), dFdy(level))), 1e-6);
    float slope = contours * per_pixel / length(fwidth(local_position.xz));
    bool is_index = abs(nearest - 5.0 * round(nearest / 5.0)) < 0.5;
    float covered = clamp((is_index ? 1.4 : 0.95) - abs(level - nearest) / per_pixel, 0.0, 1.0);
    float strength = is_index ? 0.75 : 0.5 * fade(0.2, 0.45, per_pixel);
    return covered * strength * smoothstep(0.004, 0.02, slope);
}

// Nearly a sine, of so many turns, at a fraction of its cost in a software renderer.
vec2 wave(vec2 turns) {
    vec2 t = 1.0 - 2.0 * fract(turns);
    return 4.0 * t * (1.0 - abs(t));
}

// From -1 to 1, in flecks about a unit across.
float flecks(vec2 at) {
    vec2 crossed = wave(0.5 * at + 0.4 * wave(vec2(0.19, 0.23) * at.yx + 0.07 * at));
    return crossed.x * crossed.y;
}

// A flow map: two layers of flecks ride the current, and each starts again while it is unseen.
float foam(vec2 at, vec2 velocity) {
    float t = fract(150.0 * phase);
    float one = flecks(85.0 * (at - 0.16 * velocity * (t - 0.5)));
    float other = flecks(85.0 * (at - 0.16 * velocity * (fract(t + 0.5) - 0.5)) + 17.3);
    return mix(one, other, abs(2.0 * t - 1.0));
}

// The net of light that ripples throw on a bed.
float caustics(vec2 at) {
    at *= 24.0;
    at += 0.18 * wave(0.53 * at.yx + phase * vec2(9, -11));
    at += 0.07 * wave(1.31 * at.yx + phase * vec2(-14, 17));
    vec2 slanted = wave(0.87 * at.y + vec2(-0.5, 0.5) * at.x + 0.1);
    float near = max(1.0 - 0.9 * abs(wave(at).x + slanted.x + slanted.y), 0.0);
    return near * near * near;
}

// Each square of a grid has a ring, which spreads and fades.
float raindrops(vec2 at) {
    vec2 cell = floor(45.0 * at);
    vec2 random = fract(cell.yx * fract(0.173 * cell + 0.31) * 7.37 + 0.618 * cell);
    float age = fract(120.0 * phase + 5.0 * (random.x + random.y));
    vec2 middle = cell + 0.35 + 0.3 * random;
    return fade(0.0, 0.07, abs(distance(45.0 * at, middle) - 0.3 * age)) * (1.0 - age * age);
}

vec3 under_water(vec3 bed, vec2 at, float depth) {
    vec2 velocity = (color.gb - 0.5) * 2.0 * FASTEST;
    float thick = 1.0 - exp(-depth / 0.016);
    vec3 water = mix(bed, mix(shallow, deep, thick), 0.84 + 0.13 * thick);
    water += shallow * 0.17 * (1.0 - 0.75 * thick) * caustics(at);
    float rush = smoothstep(0.03, 0.25, length(velocity));
    float shore = fade(0.0004, 0.0022, depth);
    float white = rush * smoothstep(-0.5, 1.0, foam(at, velocity));
    return mix(water, vec3(0.95, 1, 1), max(0.5 * white, 0.35 * shore));
}

void main() {
    vec2 at = local_position.xz;
    float depth = mix(SHALLOWEST, DEEPEST, color.r);
    float sunlit = dot(normalize(normal), SUN) - SUN.y;
    vec3 land = elevation_color(local_position.y) * (0.96 + sunlit * vec3(0.52, 0.46, 0.34));
    float line = contours > 0.0 ? contour(local_position.y) : 0.0;
    land = mix(land, land * vec3(0.25, 0.2, 0.17), line);

    float edge = max(fwidth(depth), 0.0002);
    float wet = smoothstep(-edge, edge, depth - 0.0007);
    vec3 shown = mix(land, under_water(land, at, depth) * (1.0 - 0.15 * line), wet);

    float nearest = 1.0;
    for (int i = 0; i < 4; i++) {
        vec2 offset = at - showers[i].xy;
        nearest = min(nearest, dot(offset, offset) - showers[i].z * showers[i].z);
    }
    float cloud = fade(-0.002, 0.005, nearest);
    shown = mix(shown * (1.0 - 0.12 * cloud), vec3(1), cloud * raindrops(at));
    pixel = vec4(shown, 1);
}
