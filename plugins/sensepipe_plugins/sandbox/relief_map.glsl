// Elevation colours, hill shading, contour lines and water. `relief_map.py` makes its mesh.
const float TAU = 6.2831853;
const float SHALLOWEST = -0.008, DEEPEST = 0.043, FASTEST = 0.5;
const vec3 SUN = normalize(vec3(-0.55, 0.7, -0.45));

uniform vec3 colors[16];
uniform int color_count;
uniform float lowest, highest, contours;
uniform vec3 shallow, deep;
uniform vec3 showers[6];  // x, z and radius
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
    int below = min(int(along), color_count - 2);
    return mix(colors[below], colors[below + 1], along - float(below));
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

vec2 hash(vec2 cell) {
    vec3 mixed = fract(cell.xyx * vec3(0.1173, 0.1361, 0.0917) + 0.37);
    mixed += dot(mixed, mixed.yzx + 41.7);
    return fract((mixed.xx + mixed.yz) * mixed.zy);
}

float noise(vec2 at) {
    vec2 cell = floor(at), t = smoothstep(0.0, 1.0, at - cell);
    vec2 left = vec2(hash(cell).x, hash(cell + vec2(0, 1)).x);
    vec2 right = vec2(hash(cell + vec2(1, 0)).x, hash(cell + 1.0).x);
    vec2 sides = mix(left, right, t.x);
    return mix(sides.x, sides.y, t.y);
}

// A flow map: two layers of noise ride the current, and each starts again while it is unseen.
float foam(vec2 at, vec2 velocity) {
    float t = fract(150.0 * phase);
    float one = noise(130.0 * (at - 0.16 * velocity * (t - 0.5)));
    float other = noise(130.0 * (at - 0.16 * velocity * (fract(t + 0.5) - 0.5)) + 17.3);
    return mix(one, other, abs(2.0 * t - 1.0));
}

// The net of light that ripples throw on a bed.
float caustics(vec2 at) {
    at *= 105.0;
    at += 1.1 * sin(0.53 * at.yx + TAU * phase * vec2(9, -11));
    at += 0.45 * sin(1.31 * at.yx + TAU * phase * vec2(-14, 17));
    float waves = sin(at.x) + sin(0.87 * at.y - 0.5 * at.x) + sin(0.87 * at.y + 0.5 * at.x + 1.0);
    float near = max(1.0 - 0.9 * abs(waves), 0.0);
    return near * near * near;
}

// Each square of a grid has a ring, which spreads and fades.
float raindrops(vec2 at) {
    vec2 cell = floor(45.0 * at);
    float cycles = 120.0 * phase + hash(cell).x, age = fract(cycles);
    vec2 middle = cell + 0.35 + 0.3 * hash(cell + mod(floor(cycles), 120.0));
    return fade(0.0, 0.07, abs(distance(45.0 * at, middle) - 0.3 * age)) * (1.0 - age * age);
}

vec3 under_water(vec3 bed, vec2 at, float depth) {
    vec2 velocity = (color.gb - 0.5) * 2.0 * FASTEST;
    float thick = 1.0 - exp(-depth / 0.016);
    vec3 water = mix(bed, mix(shallow, deep, thick), 0.72 + 0.24 * thick);
    water += shallow * 0.2 * (1.0 - 0.6 * thick) * caustics(at);
    float rush = smoothstep(0.04, 0.35, length(velocity));
    float shore = fade(0.0004, 0.0022, depth);
    float white = rush * smoothstep(0.4, 0.9, foam(at, velocity));
    return mix(water, vec3(0.95, 1, 1), max(0.8 * white, 0.35 * shore));
}

void main() {
    vec2 at = local_position.xz;
    float depth = mix(SHALLOWEST, DEEPEST, color.r);
    float sunlit = dot(normalize(normal), SUN) - SUN.y;
    vec3 land = elevation_color(local_position.y) * (0.96 + sunlit * vec3(0.52, 0.46, 0.34));
    float line = contours > 0.0 ? contour(local_position.y) : 0.0;
    land = mix(land, land * vec3(0.25, 0.2, 0.17), line);

    float edge = max(fwidth(depth), 0.0002);
    float wet = smoothstep(-edge, edge, depth - 0.0005);
    vec3 shown = wet > 0.0 ? mix(land, under_water(land, at, depth) * (1.0 - 0.15 * line), wet) : land;

    float cloud = 0.0;
    for (int i = 0; i < 6 && showers[i].z > 0.0; i++) {
        cloud = max(cloud, fade(0.7, 1.5, distance(at, showers[i].xy) / showers[i].z));
    }
    if (cloud > 0.0) {
        shown = mix(shown * (1.0 - 0.2 * cloud), vec3(1), cloud * raindrops(at));
    }
    pixel = vec4(shown, 1);
}
