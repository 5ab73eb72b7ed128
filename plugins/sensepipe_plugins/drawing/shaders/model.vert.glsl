#include "instance"

uniform mat4 room_to_clip;
uniform mat4 room_to_shadow;
uniform float shadow_texel;  // its width in the room
uniform vec3 toward_sun;
uniform vec3 eye;

in vec4 normal_scale;  // and, fourth, the instance's opacity
in vec4 paint;  // replaces the vertex colours, by its alpha
in vec3 position;
in vec3 normal;
in vec3 color;
in vec2 uv;

// Lighting is worked out here, as software rendering cannot afford it for every pixel.
out vec3 albedo;
out vec3 facing;  // the normal's part toward the sun, the sky, and the highlight
out vec3 shadow_point;
out vec2 texture_point;
#ifdef TRANSLUCENT
flat out float opacity;
#endif

void main() {
    vec3 room_position = to_room(vec4(position, 1));
    vec3 room_normal = normalize(to_room(vec4(normal_scale.xyz * normal, 0)));
    vec3 toward_eye = normalize(eye - room_position);
    vec3 toward_sky = 0.35 * toward_eye + vec3(0, 0.2, 0);
    facing = room_normal * mat3(toward_sun, toward_sky, normalize(toward_sun + toward_eye));
    // Looking up from a little off the sunny side keeps a surface from shading itself.
    vec3 lifted = room_position + 2.5 * shadow_texel * sign(facing.x) * room_normal;
    shadow_point = (room_to_shadow * vec4(lifted, 1)).xyz * 0.5 + 0.5;
    albedo = mix(color, paint.rgb, paint.a);
    texture_point = uv;
#ifdef TRANSLUCENT
    opacity = normal_scale.w;
#endif
    gl_Position = room_to_clip * vec4(room_position, 1);
}
