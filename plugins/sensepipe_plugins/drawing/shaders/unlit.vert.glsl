#include "vertex"

void main() {
    place_vertex();
#ifdef WHITE
    albedo = vec3(1);  // as glTF's default material is
#endif
#ifdef POINTS
    gl_PointSize = 2.0;
#endif
}
