# cython: boundscheck=False, wraparound=False, cdivision=True
"""Shallow water on a staggered grid, by the local inertial form of the Saint-Venant equations.

Depths lie in the cells, and flows on the faces between them. Water only ever passes from one cell
to the next, so it is conserved to rounding. It is driven by the slope of its own surface, so a
level lake is at rest on any bed. Two limits keep it stable: a face carries no more depth than the
time step can resolve waves in, and a cell gives away no more than it holds.
"""

import numpy as np

from libc.math cimport fabs, sqrt

FACE = np.dtype([("wetted", np.float64), ("flow", np.float64)])
cdef double DRY = 1e-6
cdef double COURANT_SQUARED = 0.2  # waves in two dimensions are stable up to 0.5


cdef struct Step:
    double push  # gravity, times the square of the step over the cell
    double deepest  # the most depth that a face carries
    double damping
    double drag
    double aspect  # the cell's other side, over its side along the flow


cdef struct Face:
    double wetted  # the depth of the opening between two cells
    double flow  # the depth that a step moves through it, before friction


cdef inline Face pushed(
    double flow, double bed, double depth, double next_bed, double next_depth, const Step* step
) noexcept nogil:
    cdef Face face
    cdef double level = bed + depth, next_level = next_bed + next_depth
    face.wetted = max(level, next_level) - max(bed, next_bed)
    face.flow = flow + step.push * min(face.wetted, step.deepest) * (level - next_level)
    if face.wetted < DRY or fabs(face.flow) < 1e-15:  # subnormal numbers are slow
        face.flow = 0
    return face


cdef inline double slowed(Face face, double sideways, const Step* step) noexcept nogil:
    """`sideways` is the sum of four flows across it, or streams would favour diagonals."""
    if face.flow == 0:
        return 0
    sideways *= step.aspect / 4
    cdef double whole = sqrt(face.flow * face.flow + sideways * sideways)
    # Friction is implicit, and solved exactly, so it never reverses a thin film.
    cdef double linear = step.damping * face.wetted
    return 2 * face.flow * face.wetted / (linear + sqrt(linear * linear + step.drag * whole))


def advance(
    const double[:, ::1] bed,
    double[:, ::1] depth,
    double[:, ::1] across,
    double[:, ::1] down,
    double cell_width,
    double cell_height,
    double seconds,
    int steps,
    double gravity,
    double damping,
    double friction,
):
    """Take some steps, of `seconds` each. `across` has a column more than `bed`, and `down` a row.

    Their outermost flows are the walls, and stay 0. `damping` is a rate, and `friction` is the
    coefficient of the bed's quadratic drag.
    """
    cdef Py_ssize_t rows = bed.shape[0], columns = bed.shape[1], r, c
    if (
        (depth.shape[0], depth.shape[1]) != (rows, columns)
        or (across.shape[0], across.shape[1]) != (rows, columns + 1)
        or (down.shape[0], down.shape[1]) != (rows + 1, columns)
    ):
        raise ValueError("the grids do not fit each other")
    cdef double[:, ::1] allowed = np.empty((rows, columns))
    cdef Face[:, ::1] east = np.zeros((rows, columns + 1), FACE)
    cdef Face[:, ::1] south = np.zeros((rows + 1, columns), FACE)
    cdef Step x, z
    cdef double sideways, leaving, gained
    x.push, z.push = gravity * (seconds / cell_width) ** 2, gravity * (seconds / cell_height) ** 2
    x.deepest = z.deepest = COURANT_SQUARED / max(x.push, z.push)
    x.damping = z.damping = 1 + damping * seconds
    x.drag, z.drag = 4 * friction * cell_width, 4 * friction * cell_height
    x.aspect, z.aspect = cell_height / cell_width, cell_width / cell_height
    with nogil:
        for _ in range(steps):
            for r in range(rows):
                for c in range(1, columns):
                    east[r, c] = pushed(
                        across[r, c], bed[r, c - 1], depth[r, c - 1], bed[r, c], depth[r, c], &x
                    )
            for r in range(1, rows):
                for c in range(columns):
                    south[r, c] = pushed(
                        down[r, c], bed[r - 1, c], depth[r - 1, c], bed[r, c], depth[r, c], &z
                    )
            for r in range(rows):
                for c in range(1, columns):
                    sideways = south[r, c - 1].flow + south[r, c].flow
                    sideways += south[r + 1, c - 1].flow + south[r + 1, c].flow
                    across[r, c] = slowed(east[r, c], sideways, &x)
            for r in range(1, rows):
                for c in range(columns):
                    sideways = east[r - 1, c].flow + east[r - 1, c + 1].flow
                    sideways += east[r, c].flow + east[r, c + 1].flow
                    down[r, c] = slowed(south[r, c], sideways, &z)
            for r in range(rows):
                for c in range(columns):
                    leaving = max(across[r, c + 1], 0.0) - min(across[r, c], 0.0)
                    leaving += max(down[r + 1, c], 0.0) - min(down[r, c], 0.0)
                    allowed[r, c] = depth[r, c] / leaving if leaving > depth[r, c] else 1
            for r in range(rows):
                for c in range(columns):
                    if c + 1 < columns:
                        across[r, c + 1] *= allowed[r, c + (across[r, c + 1] < 0)]
                    if r + 1 < rows:
                        down[r + 1, c] *= allowed[r + (down[r + 1, c] < 0), c]
                    gained = across[r, c] - across[r, c + 1] + down[r, c] - down[r + 1, c]
                    depth[r, c] = max(depth[r, c] + gained, 0.0)
