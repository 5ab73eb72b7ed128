// The DK1's polynomial, adapted to the DK2's panel. It bends more than the DK2's lenses do.
uniform sampler2D picture;
uniform mat2 unturn;  // from the window to the panel, about their middles

in vec2 uv;

out vec4 pixel;

const vec2 TO_LENS = vec2(4.2, 2.35);
const vec2 TO_PICTURE = vec2(0.1469278, 0.2350845);

void main() {
    vec2 on_panel = 0.5 + unturn * (uv - 0.5);
    vec2 centre = vec2(on_panel.x < 0.5 ? 0.25 : 0.75, 0.5);
    vec2 theta = (on_panel - centre) * TO_LENS;
    float r2 = dot(theta, theta);
    vec2 green = TO_PICTURE * theta * (1.0 + 0.22 * r2 + 0.24 * r2 * r2);
    vec2 red = green * (0.986 + 0.0124 * r2), blue = green * 1.029;
    vec2 margin = vec2(0.25, 0.5) - abs(blue);
    vec3 color = vec3(
        texture(picture, centre + red).r,
        texture(picture, centre + green).g,
        texture(picture, centre + blue).b
    );
    pixel = vec4(color * clamp(30.0 * min(margin.x, margin.y), 0.0, 1.0), 1);
}
