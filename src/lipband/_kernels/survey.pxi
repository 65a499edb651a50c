# The balls that may lie over a few recent points, laid out so that a box is measured against them at once.
#
# A ball that holds a cell lies over each of its points. A cell's centre is a point of its halves too, and of
# their halves until an axis is cut again. So one *survey* of the balls over it serves them all.

cdef enum:
    SURVEYS = 16
    LATECOMERS = 16  # a survey takes in this many newer balls before it is dropped


cdef struct Survey:
    double* point
    int32_t* arms
    double* columns  # of their centres
    Py_ssize_t count
    Py_ssize_t made, newest  # the newest arm when it was made, and the last that it has taken in


@cython.final
cdef class Surveyor(Kernel):
    cdef BallTree tree
    cdef Norm norm
    cdef Py_ssize_t dim
    cdef Survey ring[SURVEYS]
    cdef Py_ssize_t made, stride  # how many there have been, and how many balls each has room for
    cdef double* points           # these three are shared out among the ring
    cdef int32_t* arms
    cdef double* columns
    cdef Survey* current
    cdef double* needs            # see `measure`
    cdef double* gaps

    def __cinit__(self, BallTree tree not None, double p, double scale, double exponent):
        self.tree, self.dim, self.norm = tree, tree.dim, Norm(p, scale, exponent)
        self.own(&self.points)
        self.own(&self.arms)
        self.own(&self.columns)
        self.own(&self.needs)
        self.own(&self.gaps)
        reserve(&self.points, SURVEYS * self.dim * sizeof(double))
        reserve(&self.gaps, self.dim * sizeof(double))

    cdef inline void forget(self) noexcept nogil:
        self.made = 0

    cdef int choose(self, const double* low, const double* high, Py_ssize_t newest) except -1 nogil:
        """Make `current` a survey of some one point of a box, and say whether it is another than before."""
        cdef Survey* before = self.current
        self.current = self.recall(low, high, newest)
        if self.current == NULL:
            self.make(low, high, newest)
            return True
        while self.current.newest < newest:
            self.current.newest += 1
            self.take_in(self.current.newest)
        return self.current != before

    cdef inline void measure(self, const double* low, const double* high) noexcept nogil:
        """Set `needs` to the distances from the current survey's arms to the farthest points of a box."""
        cdef Py_ssize_t count = self.current.count, at
        cdef Norm norm = self.norm  # a copy, which the compiler knows not to change
        farthest_lengths(
            self.current.columns, self.stride, count, self.dim, low, high, norm.p, self.gaps, self.needs
        )
        for at in range(count):
            self.needs[at] = distance_for(&norm, self.needs[at])

    cdef inline Survey* recall(self, const double* low, const double* high, Py_ssize_t newest) noexcept nogil:
        cdef Py_ssize_t age, axis
        cdef Survey* survey
        for age in range(min(self.made, <Py_ssize_t> SURVEYS)):
            survey, axis = &self.ring[(self.made - 1 - age) % SURVEYS], 0
            if newest - survey.made > LATECOMERS:
                break
            while axis < self.dim and low[axis] <= survey.point[axis] <= high[axis]:
                axis += 1
            if axis == self.dim:
                return survey
        return NULL

    cdef int make(self, const double* low, const double* high, Py_ssize_t newest) except -1 nogil:
        cdef Py_ssize_t axis
        cdef int32_t arm
        for axis in range(self.dim):
            self.gaps[axis] = 0.5 * (low[axis] + high[axis])
        cdef Py_ssize_t count = self.tree.find(self.gaps)
        if count + LATECOMERS > self.stride:
            self.widen(count + count // 2 + LATECOMERS)
        self.current = &self.ring[self.made % SURVEYS]
        self.current.count, self.current.made, self.current.newest = 0, newest, newest
        self.made += 1
        memcpy(self.current.point, self.gaps, self.dim * sizeof(double))
        for arm in self.tree.found[:count]:
            self.take_in(arm)
        return 0

    cdef inline void take_in(self, Py_ssize_t arm) noexcept nogil:
        cdef Survey* survey = self.current
        cdef const double* centre = self.tree.centre(arm)
        cdef Py_ssize_t axis
        for axis in range(self.dim):
            survey.columns[axis * self.stride + survey.count] = centre[axis]
        survey.arms[survey.count] = arm
        survey.count += 1

    cdef int widen(self, Py_ssize_t stride) except -1 nogil:
        cdef Py_ssize_t at
        self.forget()
        reserve(&self.arms, SURVEYS * stride * sizeof(int32_t))
        reserve(&self.columns, SURVEYS * stride * self.dim * sizeof(double))
        reserve(&self.needs, stride * sizeof(double))
        self.stride = stride
        for at in range(SURVEYS):
            self.ring[at].point, self.ring[at].arms = &self.points[at * self.dim], &self.arms[at * stride]
            self.ring[at].columns = &self.columns[at * stride * self.dim]
        return 0
