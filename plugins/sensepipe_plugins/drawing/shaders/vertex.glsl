// What every vertex shader of a mesh begins with. `base_color.glsl` takes its outputs.
uniform mat4 room_to_clip;

// The rows of one instance's matrix, from its mesh to the room.
in vec4 to_x;
in vec4 to_y;
in vec4 to_z;
in vec4 normal_scale;  // and, fourth, the instance's opacity
in vec4 paint;  // replaces the vertex colours, by its alpha
// If ANIMATED, that alpha also has twice the number of the instance's pose added to it.

in vec3 position;
in vec3 color;
#ifdef HAS_NORMAL
in vec3 normal;
#else
const vec3 normal = vec3(0, 1, 0);
#endif
#ifdef HAS_TANGENT
in vec4 tangent;
#else
const vec4 tangent = vec4(1, 0, 0, 1);
#endif
#ifdef HAS_VERTEX_OPACITY
in float vertex_opacity;
out float own_opacity;
#endif
#if UV_SETS > 0
in vec2 uv0, uv1, uv2, uv3, uv4;
out vec2 texture_points[UV_SETS];
#endif
#ifdef TRANSLUCENT
flat out float instance_opacity;
#endif
out vec3 albedo;

struct Vertex {
    vec3 position;
    vec3 normal;
    vec3 tangent;
};

vec3 to_room(vec4 point) {
    return vec3(dot(to_x, point), dot(to_y, point), dot(to_z, point));
}

#ifdef INFLUENCES
#include "skinning"
#endif

// In the mesh's own frame.
Vertex posed_vertex() {
    Vertex vertex = Vertex(position, normal, tangent.xyz);
#ifdef INFLUENCES
    vertex = skinned(vertex, int(paint.a) >> 1);
#endif
    return vertex;
}

// Sets `gl_Position` and the outputs above, and returns the vertex in the room.
Vertex place_vertex() {
    Vertex vertex = posed_vertex();
#ifdef VERTEX
    vertex.position = moved(vertex.position, vertex.normal);  // the user's own function
#endif
    vertex.position = to_room(vec4(vertex.position, 1));
    vertex.normal = normalize(to_room(vec4(normal_scale.xyz * vertex.normal, 0)));
    vertex.tangent = to_room(vec4(vertex.tangent, 0));
    gl_Position = room_to_clip * vec4(vertex.position, 1);
#ifdef ANIMATED
    albedo = mix(color, paint.rgb, float(int(paint.a) & 1));
#else
    albedo = mix(color, paint.rgb, paint.a);
#endif
#ifdef HAS_VERTEX_OPACITY
    own_opacity = vertex_opacity;
#endif
#ifdef TRANSLUCENT
    instance_opacity = normal_scale.w;
#endif
#if UV_SETS > 0
    texture_points[0] = uv0;
#endif
#if UV_SETS > 1
    texture_points[1] = uv1;
#endif
#if UV_SETS > 2
    texture_points[2] = uv2;
#endif
#if UV_SETS > 3
    texture_points[3] = uv3;
#endif
#if UV_SETS > 4
    texture_points[4] = uv4;
#endif
    return vertex;
}
