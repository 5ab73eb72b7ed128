in vec3 place;  // in the window, and homogeneous, so that the keystone is interpolated exactly
in vec2 share;

out vec2 uv;

void main() {
    uv = share;
    gl_Position = vec4(2.0 * place.xy - place.z, 0, place.z);
}
