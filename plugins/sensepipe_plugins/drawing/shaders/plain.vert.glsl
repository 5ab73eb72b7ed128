#include "vertex"

uniform mat4 room_to_shadow;
uniform float shadow_texel;  // its width in the room
uniform vec3 toward_sun;
uniform vec3 eye;

// Lighting is worked out here, as in software it costs much more for every pixel.
out vec3 facing;  // the normal's part toward the sun, the sky, and the highlight
out vec3 shadow_point;

void main() {
    Vertex vertex = place_vertex();
    vec3 toward_eye = normalize(eye - vertex.position);
    vec3 toward_sky = 0.35 * toward_eye + vec3(0, 0.2, 0);
    facing = vertex.normal * mat3(toward_sun, toward_sky, normalize(toward_sun + toward_eye));
    // Looking up from a little off the sunny side keeps a surface from shading itself.
    vec3 lifted = vertex.position + 2.5 * shadow_texel * sign(facing.x) * vertex.normal;
    shadow_point = (room_to_shadow * vec4(lifted, 1)).xyz * 0.5 + 0.5;
}
