// Undoes the DK2's lenses: their pincushion, and their splitting of colours.
// lenses.py has the figures. Lengths on the panel are in its METRES_PER_TANGENT.
uniform sampler2D picture;
uniform mat2 unturn;  // from the window to the panel, about their middles
uniform mat4 left_projection, right_projection;
uniform vec2 panel_size;
uniform float lens_offset;
uniform float magnification[8];  // a polynomial in the radius squared
uniform float rim_slope;  // with which it goes on past the lens's rim
uniform vec2 red_scale, blue_scale;

in vec2 uv;

out vec4 pixel;

const float FADE = 0.02;  // the width of the picture's soft edge, where its half-width is 1

float magnified(float r2) {
    float within = min(r2, 1.0), sum = 0.0;
    for (int power = 7; power >= 0; power--) sum = sum * within + magnification[power];
    return sum + rim_slope * (r2 - within);
}

// Where a direction was drawn, from -1 to 1 across its eye's half of the picture.
vec2 drawn_at(vec2 tangent, bool left) {
    vec4 direction = vec4(tangent, -1, 1);
    vec4 clip = left ? left_projection * direction : right_projection * direction;
    return clip.xy / clip.w;
}

vec4 read(vec2 place, float side) {
    return texture(picture, vec2(0.5 + 0.25 * (side + place.x), 0.5 + 0.5 * place.y));
}

void main() {
    vec2 on_panel = unturn * (uv - 0.5) * panel_size;
    bool left = on_panel.x < 0.0;
    float side = left ? -1.0 : 1.0;
    vec2 from_centre = on_panel - vec2(side * lens_offset, 0);
    float r2 = dot(from_centre, from_centre);
    vec2 tangent = from_centre * magnified(r2);
    vec2 red = drawn_at(tangent * dot(red_scale, vec2(1, r2)), left);
    vec2 green = drawn_at(tangent, left);
    vec2 blue = drawn_at(tangent * dot(blue_scale, vec2(1, r2)), left);
    vec3 color = vec3(read(red, side).r, read(green, side).g, read(blue, side).b);
    vec2 margin = 1.0 - max(abs(red), abs(blue));
    pixel = vec4(color * clamp(min(margin.x, margin.y) / FADE, 0.0, 1.0), 1);
}
