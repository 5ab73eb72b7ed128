# Fingertips are the geodesic extrema of the foreground that lies near the surface.
#
# That foreground is a graph, whose nodes are pixels about 3 mm apart. Distances in it are measured
# from where it goes on into an arm: upward, or out of the picture. A tip is a local maximum, and
# the area at each distance back from it gives the width there. So neither a finger's direction
# nor its neighbours matter, and the corner of a book, which keeps widening, is no finger.

import numpy as np

from libc.math cimport INFINITY, fabs, fabsf, hypot, sqrt
from libc.stdint cimport int32_t, uint8_t, uint16_t

cdef float NEAR_SURFACE = 0.08  # the greatest rise of a node
cdef float JOINED = 0.0205  # the greatest step in depth between two nodes of one thing
cdef float LEAST_PIXELS = 170  # to a metre, so that a finger is about three across
cdef float PROMINENCE = 0.009  # how far a tip stands out from anything that reaches farther
cdef float SLICE = 0.008  # widths are means over this far either way
cdef float PAD = 0.011, SHAFT = 0.024  # the two distances from the tip at which they are taken
cdef float NARROWEST = 0.008, WIDEST = 0.028, WIDEST_PAIR = 0.046
cdef float THINNEST = 0.006, THINNEST_STUB = 0.011, APART = 0.013
cdef float GRAZING = 0.25  # the cosine of the flattest view of a surface that can be touched
cdef float ROUGHEST = 0.0025  # the surface's greatest RMS distance from a plane, about a tip

cdef enum:
    MOST_TIPS = 64
    MOST_IN_A_TIP = 2048
    EMPTY = -1

cdef int[8] ACROSS = [1, 1, 0, -1, -1, -1, 0, 1]
cdef int[8] DOWN = [0, 1, 1, 1, 0, -1, -1, -1]


cdef struct Node:
    int32_t at, u, v  # its place in the lattice, and its pixel
    int32_t visit
    float z, rise, distance
    uint8_t links  # a bit for each neighbour that it is joined to
    uint8_t is_queued


cdef struct Plane:
    double x, y, z, offset  # a point's height is offset - (x, y, z) . point


cdef struct Tip:
    double x, y, z, height, width, u, v


cdef bint is_apart(Tip* tips, int new) noexcept nogil:
    """Whether a tip is clear of those before it. If not, the wider takes the earlier's place."""
    cdef Tip* tip = &tips[new]
    cdef int i
    for i in range(new):
        if hypot(hypot(tips[i].x - tip.x, tips[i].y - tip.y), tips[i].z - tip.z) < APART:
            if tip.width > tips[i].width:
                tips[i] = tip[0]
            return False
    return True


include "finger_graph.pxi"


cdef class FingertipFinder(FingerGraph):
    def find(self, const uint16_t[:, ::1] depth):
        """A row for each fingertip near the surface.

        It holds the point of the surface under it, its top's height, its width, and its pixel.
        """
        found = np.empty((MOST_TIPS, 7))
        cdef double[:, ::1] tips = found
        cdef int count = 0, index
        self.background.check(depth, None)
        self.depth = depth
        with nogil:
            self.build()
            for index in range(self.size):
                if count < MOST_TIPS and self.is_peak(index):
                    if self.measure(index, <Tip*>&tips[count, 0]):
                        count += is_apart(<Tip*>&tips[0, 0], count)
        self.depth = None  # or the frame would stay pinned in its ring
        return found[:count]

    cdef bint is_peak(self, int index) noexcept nogil:
        """If it is, `queue` begins with the nodes about it, and `gathered` counts them."""
        cdef Node* peak = &self.nodes[index]
        cdef int side
        for side in range(8):
            if peak.links >> side & 1 and self.neighbour(peak, side).distance > peak.distance:
                return False
        self.begin_visit(index)
        return self.gather(index, PROMINENCE, False) and self.gather(index, SHAFT + SLICE, True)

    cdef bint gather(self, int index, float reach, bint only_back) noexcept nogil:
        """Add the nodes within `reach` of a peak's distance. False if one of them outdoes it."""
        cdef float farthest = self.nodes[index].distance
        cdef int done = 0, side
        cdef Node* node
        cdef Node* other
        while done < self.gathered:
            node = &self.nodes[self.queue[done]]
            done += 1
            for side in range(8):
                if not node.links >> side & 1:
                    continue
                other = self.neighbour(node, side)
                if other.visit == self.visit or other.distance < farthest - reach:
                    continue
                if only_back and other.distance >= node.distance:
                    continue
                if other.distance > farthest or self.gathered == MOST_IN_A_TIP:
                    return False
                if other.distance == farthest and other < &self.nodes[index]:
                    return False
                self.add_to_visit(other)
        return True

    cdef bint measure(self, int index, Tip* tip) noexcept nogil:
        cdef Node* peak = &self.nodes[index]
        cdef float spacing = self.spacing * peak.z
        cdef float length = peak.distance + spacing
        cdef bint is_stub = length < SHAFT + SLICE
        cdef float pad = self.width_at(peak, min(PAD, length / 2))
        cdef float shaft = pad if is_stub else self.width_at(peak, SHAFT)
        cdef float step = self.background.step * peak.z * peak.z
        cdef Plane plane
        if pad < NARROWEST or self.gathered < 6 or length < NARROWEST:
            return False
        if max(pad, shaft) > WIDEST and (is_stub or shaft > min(WIDEST_PAIR, 1.35 * pad)):
            return False
        tip.width = pad
        # All of a dot is its tip.
        self.centre(peak, length if length < 1.4 * pad else min(max(pad / 2, 0.007), 0.01), tip)
        if not self.fit_surface(tip.u, tip.v, peak.z, &plane):
            return False
        tip.height = self.top_height(peak, &plane)
        if tip.height < max(THINNEST, 2.2 * step):
            return False
        # A Kinect's small patches may jump by several steps. They have no shaft.
        if is_stub and tip.height < min(5 * step, THINNEST_STUB):
            return False
        if not (self.stands_clear(peak) and self.is_at_rest(tip, peak.z)):
            return False
        self.drop_to_surface(tip, &plane, min(pad / 2, tip.height))
        return True

    cdef float width_at(self, Node* peak, float back) noexcept nogil:
        cdef float weight = 0
        cdef int i
        for i in range(self.gathered):
            weight += max(1 - fabsf(self.back_from(peak, i) - back) / SLICE, <float>0)
        return weight * (self.spacing * peak.z) ** 2 / SLICE

    cdef inline float back_from(self, Node* peak, int i) noexcept nogil:
        return peak.distance - self.nodes[self.queue[i]].distance

    cdef void centre(self, Node* peak, float reach, Tip* tip) noexcept nogil:
        """The mean pixel of what is within `reach`, whose edge is soft so that it moves evenly."""
        cdef double total = 0, weight
        cdef int i
        tip.u = tip.v = 0
        for i in range(self.gathered):
            weight = min(max((reach - self.back_from(peak, i)) / 0.004 + 0.5, 0.0), 1.0)
            tip.u += weight * self.nodes[self.queue[i]].u
            tip.v += weight * self.nodes[self.queue[i]].v
            total += weight
        tip.u /= total
        tip.v /= total

    cdef bint fit_surface(self, double u, double v, double z, Plane* plane) noexcept nogil:
        """The background's plane over 30 mm. False at an edge, where a shift looks like a finger.

        Inverse depth is linear in the pixel, and on a symmetric grid its terms are fitted apart.
        """
        cdef float[:, ::1] means = self.background.mean
        cdef int step = max(<int>(0.005 * self.fx / z + 0.5), 1), i, j, holes = 0
        cdef int x = min(max(<int>(u + 0.5), 3 * step), <int>means.shape[1] - 1 - 3 * step)
        cdef int y = min(max(<int>(v + 0.5), 3 * step), <int>means.shape[0] - 1 - 3 * step)
        cdef double level = 0, by_u = 0, by_v = 0, count = 0, uu = 0, vv = 0, error = 0
        cdef double[7][7] inverse
        cdef float here, opposite
        if min(x, y) < 3 * step:
            return False
        for j in range(-3, 4):
            for i in range(-3, 4):
                here = means[y + j * step, x + i * step]
                opposite = means[y - j * step, x - i * step]
                inverse[j + 3][i + 3] = 1 / here if here and opposite else 0
                if not (here and opposite):
                    holes += 1
                    continue
                level, by_u, by_v = level + 1 / here, by_u + i / here, by_v + j / here
                count, uu, vv = count + 1, uu + i * i, vv + j * j
        if holes > 14:
            return False
        level, by_u, by_v = level / count, by_u / uu, by_v / vv
        for j in range(-3, 4):
            for i in range(-3, 4):
                if inverse[j + 3][i + 3]:
                    error += (inverse[j + 3][i + 3] - level - by_u * i - by_v * j) ** 2
        plane.x, plane.y = -by_u / step * self.fx, -by_v / step * self.fy
        plane.z = level + (by_u * (self.cx - x) + by_v * (self.cy - y)) / step
        plane.offset = 1 / sqrt(plane.x ** 2 + plane.y ** 2 + plane.z ** 2)
        plane.x, plane.y, plane.z = (
            plane.x * plane.offset, plane.y * plane.offset, plane.z * plane.offset
        )
        if plane.offset * level < GRAZING:
            return False
        return sqrt(error / count) / level ** 2 < ROUGHEST

    cdef inline double closing(self, Plane* plane, double u, double v) noexcept nogil:
        """How much nearer to the plane a pixel's line of sight comes, for each metre of depth."""
        return plane.x * (self.cx - u) / self.fx + plane.y * (self.cy - v) / self.fy + plane.z

    cdef double top_height(self, Node* peak, Plane* plane) noexcept nogil:
        """Of the nail. The finger's slope is taken out, and its low, blurred edges passed over."""
        cdef float[MOST_IN_A_TIP] heights
        cdef double n = 0, b = 0, bb = 0, h = 0, bh = 0, slope = 0, back, lowest = INFINITY
        cdef int i, j, count = 0
        cdef float height
        cdef Node* node
        for i in range(self.gathered):
            node, back = &self.nodes[self.queue[i]], self.back_from(peak, i)
            heights[i] = plane.offset - node.z * self.closing(plane, node.u, node.v)
            lowest = min(lowest, heights[i])
            if 0.006 < back < 0.02:
                n, b, bb = n + 1, b + back, bb + back * back
                h, bh = h + heights[i], bh + back * heights[i]
        if n * bb - b * b > (0.002 * n) ** 2:
            slope = max((n * bh - b * h) / (n * bb - b * b), 0.0)
            slope *= min(slope / 0.5, 1.0) ** 2  # a slight one may be only noise
        for i in range(self.gathered):  # an insertion sort, in place
            back = self.back_from(peak, i)
            if back < 0.013:
                height, j = heights[i] - slope * max(back - 0.002, 0.0), count
                while j and heights[j - 1] > height:
                    heights[j] = heights[j - 1]
                    j -= 1
                heights[j] = height
                count += 1
        return max(heights[count * 7 // 10], lowest)

    cdef bint stands_clear(self, Node* peak) noexcept nogil:
        """Whether the surface lies about the tip: not a mound's slope, nor what hides a finger."""
        cdef int reach = max(<int>(0.005 * self.fx / peak.z + 0.5), self.stride + 1)
        cdef int i, side, u, v, inside = 0, open_ = 0, hidden = 0
        cdef float own = 0, about = 0, z, behind
        cdef Node* node
        for i in range(self.gathered):
            node = &self.nodes[self.queue[i]]
            if self.back_from(peak, i) > PROMINENCE:
                continue
            own, inside = own + node.rise, inside + 1
            for side in range(8):
                u, v = node.u + reach * ACROSS[side], node.v + reach * DOWN[side]
                if not (0 <= u < self.depth.shape[1] and 0 <= v < self.depth.shape[0]):
                    continue
                z, behind = self.depth[v, u] * self.background.scale, self.background.mean[v, u]
                if z and z < node.z - 3 * JOINED:
                    hidden += 1
                elif not is_foreground(self.depth[v, u], self.background.limit[v, u]):
                    open_ += 1
                    about += fabsf(behind - z) if z and behind else 0
        return open_ > 2 * hidden and about / open_ < 0.3 * own / inside

    cdef bint is_at_rest(self, Tip* tip, float z) noexcept nogil:
        """Whether the background within 4 cm is holding still. Someone's shirt is no surface."""
        cdef int step = max(<int>(0.008 * self.fx / z + 0.5), 1), i, j, u, v, still = 0, moving = 0
        cdef float off
        for j in range(-5, 6):
            for i in range(-5, 6):
                u, v = <int>tip.u + i * step, <int>tip.v + j * step
                if not (0 <= u < self.depth.shape[1] and 0 <= v < self.depth.shape[0]):
                    continue
                off = self.depth[v, u] * self.background.scale - self.background.mean[v, u]
                if not (self.depth[v, u] and self.background.mean[v, u]):
                    continue
                if off > self.background.margin[v, u] or self.background.is_new(v, u):
                    moving += 1
                elif off > -self.background.margin[v, u]:
                    still += 1
        return still > 20 and moving < 0.15 * still

    cdef void drop_to_surface(self, Tip* tip, Plane* plane, double axis) noexcept nogil:
        """From where the tip's line of sight meets the finger's axis, which is `axis` high."""
        cdef double z = (plane.offset - axis) / self.closing(plane, tip.u, tip.v)
        tip.x = (self.cx - tip.u) / self.fx * z + axis * plane.x
        tip.y = (self.cy - tip.v) / self.fy * z + axis * plane.y
        tip.z = z + axis * plane.z
