#include "vertex"

void main() {
    place_vertex();
#ifdef POINTS
    gl_PointSize = 2.0;
#endif
}
