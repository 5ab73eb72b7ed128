# The graph that fingertips are found in, and its distances.

cdef class FingerGraph:
    cdef Background background
    cdef const uint16_t[:, ::1] depth
    cdef double fx, fy, cx, cy
    cdef int stride, columns
    cdef float spacing  # between nodes, at 1 m
    cdef int32_t[::1] lattice  # each place's node, within a frame of EMPTY
    cdef int[8] offsets
    cdef Node[::1] nodes
    cdef int32_t[::1] queue, members
    cdef int size, gathered, visit

    def __init__(self, Background background not None, lens, int stride):
        cdef int side
        self.background, self.stride = background, stride
        self.fx, self.fy, self.cx, self.cy = lens.fx, lens.fy, lens.cx, lens.cy
        self.spacing = stride / sqrt(self.fx * self.fy)
        self.columns = (background.mean.shape[1] - 1) // stride + 3
        places = self.columns * ((background.mean.shape[0] - 1) // stride + 3)
        self.lattice = np.full(places, EMPTY, np.int32)
        self.queue, self.members = np.empty((2, places), np.int32)
        self.nodes = np.empty(places, np.dtype("i4, i4, i4, i4, f4, f4, f4, u1, u1", align=True))
        for side in range(8):
            self.offsets[side] = DOWN[side] * self.columns + ACROSS[side]

    cdef inline Node* neighbour(self, Node* node, int side) noexcept nogil:
        return &self.nodes[self.lattice[node.at + self.offsets[side]]]

    cdef inline void begin_visit(self, int index) noexcept nogil:
        self.visit += 1
        self.gathered = 0
        self.add_to_visit(&self.nodes[index])

    cdef inline void add_to_visit(self, Node* node) noexcept nogil:
        node.visit = self.visit
        self.queue[self.gathered] = node - &self.nodes[0]
        self.gathered += 1

    cdef void build(self) noexcept nogil:
        cdef int index, roots = 0
        self.place_nodes()
        for index in range(self.size):
            if self.link(&self.nodes[index]):
                self.nodes[index].distance = 0
                self.queue[roots] = index
                roots += 1
        self.spread(roots)
        for index in range(self.size):
            if self.nodes[index].distance == INFINITY:
                self.root_island(index)

    cdef void place_nodes(self) noexcept nogil:
        cdef int at, index, u, v = 0, width = self.depth.shape[1], stride = self.stride
        cdef float z, rise
        cdef Row row
        for index in range(self.size):
            self.lattice[self.nodes[index].at] = EMPTY
        self.size = self.visit = 0
        while v < self.depth.shape[0]:
            row = self.background.row(&self.depth[v, 0], v)
            u = next_foreground(&row, 0, width)
            while u < width:
                z = row.readings[u] * row.scale
                rise = row.mean[u] - z
                if rise < NEAR_SURFACE and u % stride == 0 and self.fx > LEAST_PIXELS * z:
                    if not self.is_flying(v, u, z, rise):
                        at = (v // stride + 1) * self.columns + u // stride + 1
                        self.lattice[at] = self.size
                        self.nodes[self.size] = Node(at, u, v, 0, z, rise, INFINITY, 0, False)
                        self.size += 1
                u = next_foreground(&row, u + 1, width)
            v += stride

    cdef bint is_flying(self, int v, int u, float z, float rise) noexcept nogil:
        """Whether it mixes something higher with the surface, as a blurred edge's pixels do."""
        cdef int side, x, y
        cdef float nearest = (z - max(0.7 * rise, 0.008)) / self.background.scale
        for side in range(0, 8, 2):
            x, y = u + ACROSS[side], v + DOWN[side]
            if 0 <= x < self.depth.shape[1] and 0 <= y < self.depth.shape[0]:
                if 0 < self.depth[y, x] < nearest:
                    return True
        return False

    cdef bint link(self, Node* node) noexcept nogil:
        """Join it to its neighbours. True if it goes on into an arm."""
        cdef int side, u, v
        cdef float z
        cdef bint is_root = False
        for side in range(8):
            u, v = node.u + self.stride * ACROSS[side], node.v + self.stride * DOWN[side]
            if not (0 <= u < self.depth.shape[1] and 0 <= v < self.depth.shape[0]):
                is_root = True
                continue
            z = self.depth[v, u] * self.background.scale
            if fabsf(z - node.z) > JOINED:
                continue
            if self.lattice[node.at + self.offsets[side]] == EMPTY:
                is_root |= self.background.mean[v, u] - z >= NEAR_SURFACE
            elif self.stride == 1 or not self.sees_surface((node.v + v) // 2, (node.u + u) // 2):
                node.links |= 1 << side
        return is_root

    cdef inline bint sees_surface(self, int v, int u) noexcept nogil:
        return self.depth[v, u] > self.background.limit[v, u] > 0

    cdef void spread(self, int roots) noexcept nogil:
        """Shortest paths from the first nodes of `queue`, by a queue that corrects its labels."""
        cdef int first = 0, waiting = roots, side, room = self.queue.shape[0], last = roots
        cdef float step, distance
        cdef Node* node
        cdef Node* other
        while waiting:
            node = &self.nodes[self.queue[first]]
            first, waiting = first + 1 if first + 1 < room else 0, waiting - 1
            node.is_queued, step = False, self.spacing * node.z
            for side in range(8):
                if not node.links >> side & 1:
                    continue
                other = self.neighbour(node, side)
                distance = node.distance + (step * <float>1.4142 if side & 1 else step)
                # Without the slack, the noise in each step would have paths corrected endlessly.
                if distance < other.distance - step / 8:
                    other.distance = distance
                    if not other.is_queued:
                        other.is_queued, self.queue[last] = True, other - &self.nodes[0]
                        last, waiting = last + 1 if last + 1 < room else 0, waiting + 1

    cdef void root_island(self, int index) noexcept nogil:
        """Measure what has no arm from one end.

        That is the higher, the one that passes under a hand, the wider, or else the outer.
        """
        cdef int count = self.list_island(index), i, end
        cdef int one = self.farthest_from(index, count)
        cdef int other = self.farthest_from(one, count)
        cdef float third = self.nodes[other].distance / 3
        cdef float[2] sizes = [0, 0]
        cdef float[2] rises = [0, 0]
        cdef int[2] hidden = [0, 0]
        cdef float higher
        cdef bint starts_at_other
        cdef Node* node
        for i in range(count):
            node = &self.nodes[self.members[i]]
            for end in range(2):
                if node.distance >= 2 * third if end else node.distance <= third:
                    sizes[end] += 1
                    rises[end] += node.rise
                    hidden[end] += self.passes_under(node)
        higher = rises[1] / sizes[1] - rises[0] / sizes[0]
        if fabs(higher) > 0.003:
            starts_at_other = higher > 0
        elif hidden[0] != hidden[1]:
            starts_at_other = hidden[1] > hidden[0]
        elif max(sizes[0], sizes[1]) > 1.6 * min(sizes[0], sizes[1]):
            starts_at_other = sizes[1] > sizes[0]
        else:
            starts_at_other = self.off_centre(other) > self.off_centre(one)
        if starts_at_other:
            self.farthest_from(other, count)

    cdef bint passes_under(self, Node* node) noexcept nogil:
        """Whether something higher is about a finger's width away."""
        cdef int side, u, v, reach = 4 * self.stride
        for side in range(8):
            u, v = node.u + reach * ACROSS[side], node.v + reach * DOWN[side]
            if 0 <= u < self.depth.shape[1] and 0 <= v < self.depth.shape[0]:
                if 0 < self.depth[v, u] * self.background.scale < node.z - JOINED:
                    return True
        return False

    cdef int list_island(self, int index) noexcept nogil:
        """Put all that is joined to a node in `members`, and count them."""
        cdef int done = 0, side
        cdef Node* node
        self.begin_visit(index)
        while done < self.gathered:
            self.members[done] = self.queue[done]
            node = &self.nodes[self.queue[done]]
            done += 1
            for side in range(8):
                if node.links >> side & 1 and self.neighbour(node, side).visit != self.visit:
                    self.add_to_visit(self.neighbour(node, side))
        return done

    cdef int farthest_from(self, int index, int count) noexcept nogil:
        cdef int i, farthest = index
        for i in range(count):
            self.nodes[self.members[i]].distance = INFINITY
        self.nodes[index].distance, self.queue[0] = 0, index
        self.spread(1)
        for i in range(count):
            if self.nodes[self.members[i]].distance > self.nodes[farthest].distance:
                farthest = self.members[i]
        return farthest

    cdef double off_centre(self, int index) noexcept nogil:
        return hypot(self.nodes[index].u - self.cx, self.nodes[index].v - self.cy)
