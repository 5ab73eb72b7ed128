#include "base_color"
#include "srgb"

out vec4 pixel;

void main() {
    vec4 base = base_color();
    pixel = vec4(to_srgb(clamp(base.rgb, 0.0, 1.0)), opacity_from(base.a));
}
