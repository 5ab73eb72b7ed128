uniform sampler2D picture;
uniform bool is_text;  // whose picture is how much ink there is
uniform vec3 color;
uniform vec4 backing;

in vec2 texture_point;

out vec4 pixel;

void main() {
    pixel = texture(picture, texture_point);
    if (is_text) {
        float opacity = mix(backing.a, 1.0, pixel.r);
        pixel = vec4(mix(backing.rgb, color, pixel.r / max(opacity, 1e-3)), opacity);
    }
}
