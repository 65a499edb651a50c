# Arms in order of a value that changes: a binary heap that knows where each arm is.

cdef struct Level:
    # Levels are ordered by value, and on a tie the lower arm is the higher level.
    double value
    Py_ssize_t arm


cdef Level TOP = Level(INFINITY, NONE)


cdef inline bint above(Level a, Level b) noexcept nogil:
    return a.value > b.value or (a.value == b.value and a.arm < b.arm)


cdef inline Level lower_of(Level a, Level b) noexcept nogil:
    return b if above(a, b) else a


@cython.final
cdef class Ranking(Kernel):
    cdef Level* heap        # heap[1] is the highest; heap[0] is unused
    cdef Py_ssize_t* place  # by arm: its position in the heap, or 0
    cdef Py_ssize_t size

    def __cinit__(self):
        self.own(&self.heap)
        self.own(&self.place)

    cdef int add(self, Py_ssize_t arm, double value) except -1 nogil:
        reserve(&self.heap, (self.size + 2) * sizeof(Level))
        reserve(&self.place, (arm + 1) * sizeof(Py_ssize_t))
        self.size += 1
        self.place[arm] = self.size
        self.move(arm, value)
        return 0

    cdef inline void move(self, Py_ssize_t arm, double value) noexcept nogil:
        cdef Level level = Level(value, arm)
        cdef Py_ssize_t at = self.place[arm], child
        while at > 1 and above(level, self.heap[at // 2]):
            self.put(at, self.heap[at // 2])
            at //= 2
        while 2 * at <= self.size:
            child = 2 * at
            child += child < self.size and above(self.heap[child + 1], self.heap[child])
            if not above(self.heap[child], level):
                break
            self.put(at, self.heap[child])
            at = child
        self.put(at, level)

    cdef inline void put(self, Py_ssize_t at, Level level) noexcept nogil:
        self.heap[at] = level
        self.place[level.arm] = at

    cdef inline Level top(self) noexcept nogil:
        return self.heap[1]

    cdef inline double value(self, Py_ssize_t arm) noexcept nogil:
        return self.heap[self.place[arm]].value

    cdef inline double runner_up(self) noexcept nogil:
        if self.size < 3:
            return self.heap[2].value if self.size == 2 else -INFINITY
        return max(self.heap[2].value, self.heap[3].value)

    cdef inline void clear(self) noexcept nogil:
        self.size = 0
