// The picture as it was drawn, only turned.
uniform sampler2D picture;
uniform mat2 unturn;  // from the window to the panel, about their middles

in vec2 uv;

out vec4 pixel;

void main() {
    pixel = vec4(texture(picture, 0.5 + unturn * (uv - 0.5)).rgb, 1);
}
