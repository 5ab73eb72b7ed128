// A rectangle, drawn as a strip of four vertices with no buffer.
uniform mat3x4 frame;  // from (x, y, 1) on it to clip space
uniform vec4 box;  // left, bottom, right, top

out vec2 texture_point;

void main() {
    texture_point = vec2(gl_VertexID % 2, gl_VertexID / 2);
    gl_Position = frame * vec3(mix(box.xy, box.zw, texture_point), 1);
#ifdef PICTURE
    texture_point.y = 1.0 - texture_point.y;
#endif
}
