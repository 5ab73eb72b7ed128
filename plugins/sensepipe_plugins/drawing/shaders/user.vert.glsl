// Feeds a model's own shader. Its `position`, `normal` and `color` are these outputs, renamed.
#include "vertex"

uniform mat4x2 sensepipe_flat_map;  // from the mesh's frame, for one with no texture coordinates
uniform float sensepipe_opacity;

out vec3 sensepipe_position;
out vec3 sensepipe_normal;
out vec4 sensepipe_color;
out vec3 local_position;
out vec2 uv;

void main() {
    Vertex vertex = place_vertex();
    sensepipe_position = vertex.position;
    sensepipe_normal = vertex.normal;
    local_position = position;
#ifdef COLOR_POINT
    uv = COLOR_POINT;
#elif UV_SETS > 0
    uv = uv0;
#else
    uv = sensepipe_flat_map * vec4(position, 1);
#endif
#ifdef WHITE
    albedo = vec3(1);
#endif
    vec3 coded = 1.055 * pow(max(albedo, 1e-9), vec3(1.0 / 2.4)) - 0.055;
    coded = mix(12.92 * albedo, coded, step(0.0031308, albedo));
    sensepipe_color = vec4(coded, sensepipe_opacity * normal_scale.w);
#ifdef HAS_VERTEX_OPACITY
    sensepipe_color.a *= vertex_opacity;
#endif
#ifdef POINTS
    gl_PointSize = 2.0;
#endif
}
