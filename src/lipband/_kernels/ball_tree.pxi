# Finds the balls that may lie over a point. It compares coordinates only, so the space need not be metric.
#
# The balls stand in a row of *slots*. Each group of FAN slots has an *entry* one level up; so has each group
# of those entries, and so on. An entry keeps three things about the balls below it:
#
# - Their *extent*, the least box around their centres. Sorting the row as a k-d tree keeps that small.
# - Their *limit*, the largest reach, in whichever *proxy* is nearest to the norm: the sum of the gaps, the
#   sum of their squares, or the largest.
# - Their *hollow*, how near any of them comes to the origin, which is put where the balls are smallest.
#   Large balls ring a peak, and in several dimensions their extent and limit alone would seem to reach it.
#
# A search still meets many groups, so they are laid out for vector instructions, in single precision. That
# tells apart balls up to a million reaches from the origin; farther off, a search finds more than it needs.
# So a sparse space may be reflected back and forth between two *mirrors* on each axis. That takes no two
# points farther apart, so it hides no ball, and it brings distant clusters near to the origin.

from libc.math cimport remainder

cdef extern from "vector.h" nogil:
    enum: FAN, HOLLOWS, LOWS, LARGEST, SUM, SQUARES
    const double FLT_EPSILON
    Py_ssize_t sift_groups(
        const float* level, Py_ssize_t to_high, Py_ssize_t dim, int proxy, const float* point, float away,
        const int32_t* groups, Py_ssize_t count, int32_t* entries,
    )

cdef enum:
    MOST_LEVELS = 7   # enough for 2^35 balls
    REACH_WEIGHT = 5  # beside the coordinates, in the sort


@cython.final
cdef class BallTree(Kernel):
    """Arms come in the order of their numbers. Callers test what is found exactly."""

    cdef Py_ssize_t dim, count, height
    cdef int proxy
    cdef double stretch   # the most that a length in the proxy can be, if it is 1 in the norm
    cdef double mirror    # the mirrors are at plus and minus this
    cdef double* centres  # by arm
    cdef double* images   # by arm: the centres, reflected
    cdef double* reaches  # by arm
    cdef int32_t* slots   # by arm
    cdef int32_t* arms    # by slot
    cdef float* levels[MOST_LEVELS]  # an entry that is not in use has a limit of 0
    cdef double* origin   # of the single-precision coordinates
    cdef double unit      # and their unit, a length that is typical of a reach
    cdef float* point     # the one that is searched for
    cdef int32_t* groups  # of the level that is being searched
    cdef int32_t* found
    cdef Pulse pulse

    def __cinit__(self, Py_ssize_t dim, double p, double unit):
        self.proxy = SUM if p < 1.4 else SQUARES if p <= 4.0 else LARGEST
        cdef double power = 1.0 if self.proxy == SUM else 2.0 if self.proxy == SQUARES else INFINITY
        self.dim, self.unit, self.stretch = dim, unit, pow(dim, max(0.0, 1.0 / power - 1.0 / p))
        self.mirror, self.pulse = INFINITY, Pulse()
        self.own(&self.centres)
        self.own(&self.images)
        self.own(&self.reaches)
        self.own(&self.slots)
        self.own(&self.arms)
        self.own(&self.origin)
        self.own(&self.point)
        self.own(&self.groups)
        self.own(&self.found)
        for level in range(MOST_LEVELS):
            self.own(&self.levels[level])
        reserve(&self.origin, dim * sizeof(double))
        reserve(&self.point, dim * sizeof(float))

    cdef void clear(self) noexcept nogil:
        cdef Py_ssize_t level
        for level in range(self.height):
            memset(self.levels[level], 0, capacity(self.levels[level]))
        self.count = self.height = 0

    cdef inline const double* centre(self, Py_ssize_t arm) noexcept nogil:
        return &self.centres[arm * self.dim]

    cdef int add(self, Py_ssize_t arm, const double* centre, double reach) except -1 nogil:
        """Sorted runs of slots merge like the digits of a binary counter, and now and then the whole row is
        sorted: more often in more dimensions, where a search loses more by each run."""
        cdef Py_ssize_t axis
        reserve(&self.centres, (arm + 1) * self.dim * sizeof(double))
        reserve(&self.images, (arm + 1) * self.dim * sizeof(double))
        reserve(&self.reaches, (arm + 1) * sizeof(double))
        reserve(&self.slots, (arm + 1) * sizeof(int32_t))
        reserve(&self.arms, (arm + 1) * sizeof(int32_t))
        reserve(&self.groups, (arm + 1) * sizeof(int32_t))
        reserve(&self.found, (arm + 1) * sizeof(int32_t))
        memcpy(&self.centres[arm * self.dim], centre, self.dim * sizeof(double))
        for axis in range(self.dim):
            self.image(arm)[axis] = self.reflect(centre[axis])
        self.reaches[arm], self.arms[self.count] = reach, arm
        self.count += 1
        cdef Py_ssize_t run = self.count & -self.count
        if run * min(2 * self.dim, 16) >= self.count:
            run = self.count
            memcpy(self.origin, self.image(self.smallest_of_late(arm)), self.dim * sizeof(double))
        self.sort(self.count - run, self.count)
        return self.write_from(self.count - run)

    cdef void shrink(self, Py_ssize_t arm, double reach) noexcept nogil:
        """Hollows wait for the next sort."""
        cdef Py_ssize_t at = self.slots[arm], level
        self.reaches[arm] = reach
        cdef float limit = self.limit_of(arm), before
        for level in range(self.height):
            before = self.entry(level, at)[0]
            self.entry(level, at)[0] = limit
            at //= FAN
            if level + 1 == self.height or before < self.entry(level + 1, at)[0]:
                return
            limit = largest_of(self.entry(level, at * FAN), FAN)

    cdef Py_ssize_t find(self, const double* point) noexcept nogil:
        """Fill `found` with arms, and say how many there are. The tree must not be empty."""
        cdef Py_ssize_t count = 1, axis, level, at
        for axis in range(self.dim):
            self.point[axis] = self.single(self.reflect(point[axis]), axis)
        cdef float away = self.length(self.point, 1)
        self.found[0] = 0
        for level in range(self.height - 1, -1, -1):
            self.groups, self.found = self.found, self.groups
            count = sift_groups(
                self.levels[level], self.to_high(level), self.dim, self.proxy, self.point, away,
                self.groups, count, self.found,
            )
        for at in range(count):
            self.found[at] = self.arms[self.found[at]]
        return count

    # The entries.

    cdef inline Py_ssize_t to_high(self, Py_ssize_t level) noexcept nogil:
        """How far an entry's highs are after its lows. A ball's centre serves as both."""
        return self.dim * FAN if level else 0

    cdef inline Py_ssize_t group_size(self, Py_ssize_t level) noexcept nogil:
        return LOWS + self.dim * FAN + self.to_high(level)

    cdef inline float* entry(self, Py_ssize_t level, size_t at) noexcept nogil:
        """Its numbers are FAN apart, and the first is its limit."""
        return &self.levels[level][at // FAN * self.group_size(level) + at % FAN]

    cdef inline double* image(self, Py_ssize_t arm) noexcept nogil:
        return &self.images[arm * self.dim]

    cdef inline double reflect(self, double x) noexcept nogil:
        """The result is exact."""
        if fabs(x) <= self.mirror:
            return x
        x = remainder(x, 4.0 * self.mirror)
        return min(max(x, -2.0 * self.mirror - x), 2.0 * self.mirror - x)

    cdef inline float single(self, double x, Py_ssize_t axis) noexcept nogil:
        return <float> min(max((x - self.origin[axis]) / self.unit, -1e15), 1e15)

    cdef inline double length(self, const float* point, Py_ssize_t stride) noexcept nogil:
        cdef double total = 0.0, x
        cdef Py_ssize_t axis
        for axis in range(self.dim):
            x = fabs(point[axis * stride])
            total = max(total, x) if self.proxy == LARGEST else total + (x if self.proxy == SUM else x * x)
        return self.unfold(total)

    cdef inline double unfold(self, double folded) noexcept nogil:
        return sqrt(folded) if self.proxy == SQUARES else folded

    cdef inline float limit_of(self, Py_ssize_t arm) noexcept nogil:
        """With room for all that rounding and underflow can do, so that they never hide a ball."""
        cdef double away = self.length(&self.entry(0, self.slots[arm])[LOWS], FAN)
        cdef double reach = self.stretch * self.reaches[arm] / self.unit
        cdef float limit = min(reach + FLT_EPSILON * ((self.dim + 8) * reach + 2.0 * away) + 1e-15, 1e30)
        return limit * limit if self.proxy == SQUARES else limit

    cdef int write_from(self, Py_ssize_t first) except -1 nogil:
        """Write the entries of the slots from this one on, and those above them."""
        cdef Py_ssize_t level = 0, last = self.count - 1, below = 0, at
        while level == 0 or below > FAN:
            reserve(&self.levels[level], (last // FAN + 1) * self.group_size(level) * sizeof(float))
            for at in range(first if level < self.height else 0, last + 1):
                if level == 0:
                    self.write_ball(at)
                else:
                    self.enclose(level, at, min(below - at * FAN, <Py_ssize_t> FAN))
            level, below, first, last = level + 1, last + 1, first // FAN, last // FAN
        self.height = level
        return 0

    cdef inline void write_ball(self, Py_ssize_t slot) noexcept nogil:
        cdef Py_ssize_t arm = self.arms[slot], axis
        cdef float* entry = self.entry(0, slot)
        self.slots[arm] = slot
        for axis in range(self.dim):
            entry[LOWS + axis * FAN] = self.single(self.image(arm)[axis], axis)
        entry[0] = self.limit_of(arm)
        entry[HOLLOWS] = self.length(&entry[LOWS], FAN) - self.unfold(entry[0])

    cdef inline void enclose(self, Py_ssize_t level, Py_ssize_t at, Py_ssize_t filled) noexcept nogil:
        cdef float* entry = self.entry(level, at)
        cdef const float* group = self.entry(level - 1, at * FAN)
        cdef Py_ssize_t axis, row
        entry[0], entry[HOLLOWS] = largest_of(group, filled), least_of(&group[HOLLOWS], filled)
        for axis in range(self.dim):
            row = LOWS + axis * FAN
            entry[row] = least_of(&group[row], filled)
            entry[row + self.to_high(level)] = largest_of(&group[row + self.to_high(level - 1)], filled)

    # The order.

    cdef Py_ssize_t smallest_of_late(self, Py_ssize_t newest) noexcept nogil:
        """Searches are mostly near it, and single precision is finest at the origin."""
        cdef Py_ssize_t smallest = newest, arm
        for arm in range(newest - self.count // 16, newest):
            if self.reaches[arm] < self.reaches[smallest]:
                smallest = arm
        return smallest

    cdef inline double key(self, Py_ssize_t slot, Py_ssize_t axis) noexcept nogil:
        """The reach counts as one more axis, since a large ball among small ones spoils their entry."""
        cdef Py_ssize_t arm = self.arms[slot]
        return self.image(arm)[axis] if axis < self.dim else REACH_WEIGHT * min(self.reaches[arm], self.unit)

    cdef int sort(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """Cut the slots in two at a power of two, and sort each part."""
        cdef Py_ssize_t first_part = FAN
        if stop - start > FAN:
            while 2 * first_part < stop - start:
                first_part *= 2
            self.cut(start, start + first_part, stop, self.widest_axis(start, stop))
            self.sort(start, start + first_part)
            self.sort(start + first_part, stop)
        return self.pulse.spend(stop - start + FAN * self.dim)

    cdef Py_ssize_t widest_axis(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Judged by a sample of pairs."""
        cdef Py_ssize_t widest = 0, axis, pair
        cdef Py_ssize_t sample[FAN]
        cdef double spread, most = 0.0
        for pair in range(FAN):
            sample[pair] = any_slot(start, stop, pair)
        for axis in range(self.dim + 1):
            spread = 0.0
            for pair in range(1, FAN):
                spread += fabs(self.key(sample[pair], axis) - self.key(sample[pair - 1], axis))
            if spread > most:
                widest, most = axis, spread
        return widest

    cdef void cut(self, Py_ssize_t start, Py_ssize_t border, Py_ssize_t stop, Py_ssize_t axis) noexcept nogil:
        """Hoare's selection: afterwards no key before the border is higher than one after it."""
        cdef Py_ssize_t left, right
        cdef double pivot
        while start < border < stop:
            left, right, pivot = start, stop - 1, self.key(any_slot(start, stop, 0), axis)
            while left <= right:
                while self.key(left, axis) < pivot:
                    left += 1
                while self.key(right, axis) > pivot:
                    right -= 1
                if left <= right:
                    self.arms[left], self.arms[right] = self.arms[right], self.arms[left]
                    left, right = left + 1, right - 1
            if border <= right:
                stop = right + 1
            else:
                start = left


cdef inline Py_ssize_t any_slot(Py_ssize_t start, Py_ssize_t stop, Py_ssize_t draw) noexcept nogil:
    return start + ((branch(start + stop, draw) >> 32) * (stop - start) >> 32)


cdef inline float least_of(const float* values, Py_ssize_t count) noexcept nogil:
    cdef float least = values[0], value
    for value in values[:count]:
        least = min(least, value)
    return least


cdef inline float largest_of(const float* values, Py_ssize_t count) noexcept nogil:
    cdef float largest = values[0], value
    for value in values[:count]:
        largest = max(largest, value)
    return largest
