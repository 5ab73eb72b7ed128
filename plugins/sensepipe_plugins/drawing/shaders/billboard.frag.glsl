// A picture, a line of text, or else a plain plate. Colours are sRGB, and premultiplied.
uniform sampler2D coverage;
uniform sampler2D colors;
uniform vec4 color;

in vec2 texture_point;

out vec4 pixel;

const float SHARPER = -0.6;  // than trilinear filtering would be, in mipmap levels

float ink() {
    float covered = texture(coverage, texture_point, SHARPER).r;
#ifdef MAGNIFIED
    // Within a texel of an outline, coverage is a signed distance to it.
    vec2 texel = texture_point * vec2(textureSize(coverage, 0));
    float pixel_size = max(length(dFdx(texel)), length(dFdy(texel)));
    covered = clamp((covered - 0.5) / min(pixel_size, 1.0) + 0.5, 0.0, 1.0);
#endif
    return covered;
}

void main() {
#if defined(PICTURE)
    pixel = texture(colors, texture_point);
#elif defined(TEXT)
    pixel = color * ink();
#else
    pixel = color;
#endif
#ifdef EMOJI
    vec4 emoji = texture(colors, texture_point, SHARPER);
    pixel = emoji + (1.0 - emoji.a) * pixel;
#endif
#ifdef CUTOUT
    if (pixel.a < 0.999) discard;
#endif
}
