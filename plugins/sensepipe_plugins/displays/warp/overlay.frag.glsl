// The editor's handles and help. It does not blend, so as to leave the renderer's blend_func alone.
uniform sampler2D overlay;

in vec2 uv;

out vec4 pixel;

void main() {
    pixel = texture(overlay, vec2(uv.x, 1.0 - uv.y));
    if (pixel.a < 0.5) discard;
}
