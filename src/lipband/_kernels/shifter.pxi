# Where a context moves AutoZoom's curve. Twin: reference/shifter.py, which explains it.


@cython.final
cdef class Shifter:
    cdef const double[::1] coordinates, centre, stretch, layers
    cdef const double[:, ::1] polynomials, weights, offsets, sides, inducing
    cdef const double[:, :, ::1] errors
    cdef double margin, lattice
    cdef Py_ssize_t width, axes, count  # of a context's coordinates, the arms' axes and the terms
    cdef double[::1] shift, terms, scratch

    def __init__(self, parts):
        self.count, self.axes = len(parts.coordinates), parts.offsets.shape[1]
        self.width, self.margin, self.lattice = parts[10:]
        count, axes = self.count, self.axes
        shapes = [
            (count,), (count, parts.polynomials.shape[1]), (count,), (axes, count),
            (len(parts.errors), axes, count), (len(parts.offsets), axes),
            (axes, 2), (len(parts.inducing), axes), (axes,), (4,),
        ]
        are_known = np.isin(parts.coordinates, range(self.width)).all()
        if [array.shape for array in parts[:10]] != shapes or not len(parts.errors) or not are_known:
            raise ValueError("the shifter's arrays do not fit together")
        (
            self.coordinates, self.polynomials, self.centre, self.weights, self.errors,
            self.offsets, self.sides, self.inducing, self.stretch, self.layers,
        ) = [np.array(array, float, order="C") for array in parts[:10]]
        self.shift, self.scratch = np.zeros((2, axes))
        self.terms = np.zeros(count)

    def locate(self, tuple code):
        cdef Py_ssize_t at, power, axis
        cdef double x, term
        if len(code) < self.width:
            raise ValueError(f"a context must have {self.width} coordinates, got {len(code)}")
        for at in range(self.count):
            x, term = min(max(2 * <double> code[<Py_ssize_t> self.coordinates[at]] - 1, -1.0), 1.0), 0.0
            for power in reversed(range(self.polynomials.shape[1])):
                term = term * x + self.polynomials[at, power]
            self.terms[at] = term
        for axis in range(self.axes):
            self.shift[axis] = dot(&self.weights[axis, 0], &self.terms[0], self.count)
        shift = tuple([self.shift[axis] for axis in range(self.axes)])
        return code[:self.width] + shift + code[self.width:]

    def draw(self, uint64_t key, uint64_t turn):
        cdef uint64_t stream = branch(key, turn)
        cdef Py_ssize_t at, axis, sample = next_word(&stream) % <uint64_t> self.errors.shape[0]
        cdef double error
        for axis in range(self.axes):
            error = 0.0
            for at in range(self.count):
                error += self.errors[sample, axis, at] * (self.terms[at] - self.centre[at])
            self.shift[axis] += error
        inside = bytearray(self.offsets.shape[0])
        cdef char* marks = inside
        for at in range(self.offsets.shape[0]):
            marks[at] = True
            for axis in range(self.axes):
                marks[at] &= fabs(self.offsets[at, axis] + self.shift[axis] - 0.5) <= 0.5 + self.margin
        return bytes(inside)

    def site(self, Py_ssize_t arm):
        cdef Py_ssize_t axis
        cdef double share, low, high
        if not 0 <= arm < self.offsets.shape[0]:
            raise IndexError(f"there is no offset {arm}")
        for axis in range(self.axes):
            share = floor((self.offsets[arm, axis] + self.shift[axis]) * self.lattice + 0.5) / self.lattice
            low, high = self.sides[axis, 0], self.sides[axis, 1]
            self.scratch[axis] = min(max(low * (1 - share) + high * share, low), high)
        return tuple([self.scratch[axis] for axis in range(self.axes)])

    def row(self, tuple site):
        cdef Py_ssize_t axis, point
        cdef double a = self.layers[0], b = self.layers[1], c = self.layers[2], d = self.layers[3]
        cdef double low, high, gap, r, wide, middle, narrow
        if len(site) != self.axes:
            raise ValueError(f"a site must have {self.axes} coordinates, got {len(site)}")
        for axis in range(self.axes):
            low, high = self.sides[axis, 0], self.sides[axis, 1]
            self.scratch[axis] = (<double> site[axis] - low) / (high - low) - self.shift[axis]
        row = np.empty(self.inducing.shape[0])
        cdef double[::1] values = row
        for point in range(self.inducing.shape[0]):
            r = 0.0
            for axis in range(self.axes):
                gap = (self.scratch[axis] - self.inducing[point, axis]) * self.stretch[axis]
                r += gap * gap
            r = sqrt(r)
            wide = exp(-min(r, 40.0))
            middle = (wide * wide) * (wide * wide)
            narrow = (middle * middle) * (middle * middle)
            values[point] = (
                (a + r * (a + a / 3 * r)) * wide + (b + 4 * b * r) * middle + (c + d + 16 * c * r) * narrow
            )
        return row
