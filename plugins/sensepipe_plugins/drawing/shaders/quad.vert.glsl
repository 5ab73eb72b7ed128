// A parallelogram at the far plane, so that only the background is shaded.
// It is drawn as a strip of four vertices with no buffer.
uniform mat4 room_to_clip;
uniform mat3 corners;  // lower left, lower right, upper left

out vec3 room_position;
out vec2 texture_point;

void main() {
    texture_point = vec2(gl_VertexID % 2, gl_VertexID / 2);
    room_position = corners * vec3(1.0 - texture_point.x - texture_point.y, texture_point);
    gl_Position = (room_to_clip * vec4(room_position, 1)).xyww;
}
