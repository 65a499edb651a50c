# Covers whose cells are boxes, halved when no one ball holds them: of a box, and of a set of points.

cdef int raise_too_fine() except -1 with gil:
    raise ValueError(
        "a confidence ball became smaller than floating point can resolve in this box; "
        "use a smaller lipschitz, or move the box nearer to the origin"
    )


cdef inline double cut_between(double low, double high) noexcept nogil:
    """The middle, but below `high` even when the two are adjacent numbers."""
    cdef double middle = 0.5 * (low + high)
    return middle if middle < high else low


cdef inline Py_ssize_t longest_side(const double* bounds, Py_ssize_t dim) noexcept nogil:
    cdef Py_ssize_t longest = 0, axis
    for axis in range(1, dim):
        if bounds[dim + axis] - bounds[axis] > bounds[dim + longest] - bounds[longest]:
            longest = axis
    return longest


cdef class CellCover(PlacedCover):
    cdef double* bounds  # by cell: dim lows, then dim highs
    cdef double* gaps
    cdef Surveyor surveyor

    def __cinit__(self, *_):
        self.surveyor = Surveyor(self.tree, self.norm.p, self.norm.scale, self.norm.exponent)
        if self.norm.p == 2.0:
            self.rounding = 1e-155  # squares underflow, so a shorter length may come out as 0
        self.own(&self.bounds)
        self.own(&self.gaps)
        reserve(&self.gaps, self.dim * sizeof(double))

    cdef int added(self, Py_ssize_t arm) except -1 nogil:
        if arm == self.oldest:
            self.surveyor.forget()
        return PlacedCover.added(self, arm)

    cdef inline const Survey* measure(self, const double* low, const double* high) except NULL nogil:
        """The survey in hand, having found what its balls need to hold a box."""
        self.surveyor.measure(low, high)
        self.pulse.spend(100 + self.surveyor.current.count * self.dim)
        return self.surveyor.current

    cdef inline double* bounds_of(self, Py_ssize_t cell) noexcept nogil:
        return &self.bounds[2 * self.dim * cell]

    cdef Py_ssize_t new_box(self) except -1 nogil:
        cdef size_t size = 2 * self.dim * sizeof(double)
        if self.cell_count * (size + sizeof(Link)) > MOST_CELL_BYTES:
            raise_too_many_cells(self.cell_count)
        reserve(&self.bounds, (self.cell_count + 1) * size)
        return self.new_cell()

    cdef int find_owner(self, Py_ssize_t cell) except -1 nogil:
        """Give the cell to a ball that holds it, and say whether any does."""
        cdef const double* low = self.bounds_of(cell)
        self.surveyor.choose(low, low + self.dim, self.newest)
        cdef const Survey* survey = self.measure(low, low + self.dim)
        cdef const double* needs = self.surveyor.needs
        cdef Py_ssize_t at
        self.candidate_count = 0
        for at in range(survey.count):
            if needs[at] <= self.balls[survey.arms[at]].radius:
                self.candidates[self.candidate_count] = Candidate(survey.arms[at], needs[at])
                self.candidate_count += 1
        return self.give_to_steadiest(cell)


@cython.final
cdef class BoxCover(CellCover):
    """Halving alone would never end at the edge of a gap. So a cell's centre is activated once the cell is
    small beside each ball over that centre, and the centre lies in the outer `slack` of that ball."""

    cdef double slack

    def __init__(self, bounds, p, scale, exponent, double slack):
        self.slack = slack

    cdef int cut_up(self) except -1 nogil:
        self.tree.clear()
        self.new_box()
        memcpy(self.bounds, self.space, 2 * self.dim * sizeof(double))
        self.find_centre(0)
        self.loosen(0)
        return 0

    cdef inline void find_centre(self, Py_ssize_t cell) noexcept nogil:
        cdef const double* bounds = self.bounds_of(cell)
        cdef Py_ssize_t axis
        for axis in range(self.dim):
            self.site[axis] = 0.5 * (bounds[axis] + bounds[self.dim + axis])

    cdef int rehome(self, Py_ssize_t cell) except -1 nogil:
        if self.find_owner(cell):
            return 0
        self.find_centre(cell)
        self.loosen(cell)
        return self.halve(cell) if self.worth_halving(cell) else 1

    cdef int worth_halving(self, Py_ssize_t cell) except -1 nogil:
        cdef const double* bounds = self.bounds_of(cell)
        cdef Py_ssize_t axis
        for axis in range(self.dim):
            self.gaps[axis] = 0.5 * (bounds[self.dim + axis] - bounds[axis])
        cdef double size = distance_of(&self.norm, self.gaps, self.dim)
        if self.any_objects(size):  # the balls over another point of the cell are at hand, and mostly enough
            return True
        return self.surveyor.choose(self.site, self.site, self.newest) and self.any_objects(size)

    cdef int any_objects(self, double size) except -1 nogil:
        cdef const Survey* survey = self.measure(self.site, self.site)
        cdef Py_ssize_t at
        for at in range(survey.count):
            if self.objects(survey.arms[at], self.surveyor.needs[at], size):
                return True
        return False

    cdef inline int objects(self, Py_ssize_t arm, double away, double size) except -1 nogil:
        """Whether the ball lies over `site`, and is small beside the cell or has `site` inside its slack."""
        cdef double inner = away / (1.0 - self.slack), large = size / self.slack
        cdef double more = 1.0 + 4.0 * DBL_EPSILON, less = 1.0 - 4.0 * DBL_EPSILON
        if inner * less > self.balls[arm].radius and (away > large * more or self.reaches(arm, large * more)):
            return False  # as with most balls, so it is worth finding out with fewer questions
        if not self.reaches(arm, away):
            return False
        if not self.reaches(arm, large * less) or self.reaches(arm, inner * more):
            return True
        if not self.reaches(arm, inner * less) and self.reaches(arm, large * more):
            return False
        self.tighten(arm, EXACT)  # only rounding is left to decide
        cdef double radius = self.balls[arm].radius
        return size > self.slack * radius or away <= (1.0 - self.slack) * radius

    cdef int halve(self, Py_ssize_t cell) except -1 nogil:
        cdef Py_ssize_t upper = self.new_box()
        cdef double* bounds = self.bounds_of(cell)
        cdef Py_ssize_t axis = longest_side(bounds, self.dim)
        if not bounds[axis] < self.site[axis] < bounds[self.dim + axis]:
            raise_too_fine()
        memcpy(self.bounds_of(upper), bounds, 2 * self.dim * sizeof(double))
        bounds[self.dim + axis] = self.bounds_of(upper)[axis] = self.site[axis]
        self.loosen(upper)
        return 0


cdef struct Group:
    # The points order[start:stop], of which `lowest` has the lowest number.
    int32_t start, stop, lowest


@cython.final
cdef class PointsCover(CellCover):
    """The cells are nodes of a k-d tree that grows only where it is needed. They are handled in the order
    of their lowest points, so the point activated is the lowest uncovered one, whoever owned what."""

    cdef const double[:, ::1] points
    cdef int32_t* order
    cdef Group* groups  # by cell

    def __init__(self, bounds, p, scale, exponent, const double[:, ::1] points):
        self.points = points
        self.width = 1
        # Points, unlike a box, can lie far more reaches apart than there are arms. The factor is not round,
        # or the points of a lattice could all have one image.
        self.tree.mirror = 20_000 * M_E * self.tree.unit
        self.own(&self.order)
        self.own(&self.groups)
        reserve(&self.order, points.shape[0] * sizeof(int32_t))

    cdef int cut_up(self) except -1 nogil:
        cdef int32_t point
        self.tree.clear()
        for point in range(self.points.shape[0]):
            self.order[point] = point
        self.site[0] = 0
        return self.enclose(self.new_box(), 0, self.points.shape[0])

    cdef double rank(self, Py_ssize_t cell) noexcept nogil:
        return self.groups[cell].lowest

    cdef const double* coordinates(self) noexcept nogil:
        return &self.points[<Py_ssize_t> self.site[0], 0]

    cdef int enclose(self, Py_ssize_t cell, int32_t start, int32_t stop) except -1 nogil:
        """Make a loose cell of the smallest box around order[start:stop]."""
        cdef double* bounds = self.bounds_of(cell)
        cdef int32_t point, lowest = self.order[start]
        cdef Py_ssize_t axis
        for axis in range(self.dim):
            bounds[axis], bounds[self.dim + axis] = INFINITY, -INFINITY
        for point in self.order[start:stop]:
            lowest = min(lowest, point)
            for axis in range(self.dim):
                bounds[axis] = min(bounds[axis], self.points[point, axis])
                bounds[self.dim + axis] = max(bounds[self.dim + axis], self.points[point, axis])
        reserve(&self.groups, self.cell_count * sizeof(Group))
        self.groups[cell] = Group(start, stop, lowest)
        self.loosen(cell)
        self.pulse.work += (stop - start) * self.dim
        return 0

    cdef int rehome(self, Py_ssize_t cell) except -1 nogil:
        if self.find_owner(cell):
            return 0
        self.site[0] = self.groups[cell].lowest
        cdef const double* point = self.coordinates()
        self.surveyor.choose(point, point, self.newest)
        cdef const Survey* survey = self.measure(point, point)
        cdef Py_ssize_t at
        for at in range(survey.count):
            if self.reaches(survey.arms[at], self.surveyor.needs[at]):
                return self.halve(cell)
        self.loosen(cell)
        return 1

    cdef int halve(self, Py_ssize_t cell) except -1 nogil:
        cdef Py_ssize_t upper = self.new_box()
        cdef const double* bounds = self.bounds_of(cell)
        cdef Py_ssize_t axis = longest_side(bounds, self.dim)
        cdef double cut = cut_between(bounds[axis], bounds[self.dim + axis])
        cdef Group group = self.groups[cell]
        cdef int32_t border = group.start, at, point
        for at in range(group.start, group.stop):
            point = self.order[at]
            self.order[at] = self.order[border]
            self.order[border] = point
            border += self.points[point, axis] <= cut
        self.enclose(cell, group.start, border)
        return self.enclose(upper, border, group.stop)
