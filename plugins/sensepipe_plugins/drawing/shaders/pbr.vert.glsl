#include "vertex"

out vec3 room_position;
out vec3 room_normal;
#ifdef HAS_TANGENT
out vec4 room_tangent;
#endif

void main() {
    Vertex vertex = place_vertex();
    room_position = vertex.position;
    room_normal = vertex.normal;
#ifdef HAS_TANGENT
    float handedness = sign(dot(cross(to_x.xyz, to_y.xyz), to_z.xyz));
    room_tangent = vec4(vertex.tangent, tangent.w * handedness);
#endif
}
