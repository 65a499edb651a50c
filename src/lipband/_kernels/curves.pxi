# AutoZoom's Thompson sampling for one context. Twin: reference/curves.py, which explains it.

cdef extern from "vector.h" nogil:
    void add_multiple(double* sums, double factor, const double* terms, Py_ssize_t count)


cdef inline double dot(const double* these, const double* those, Py_ssize_t count) noexcept:
    cdef double total = 0.0
    cdef Py_ssize_t at
    for at in range(count):
        total += these[at] * those[at]
    return total


@cython.final
cdef class Curves:
    cdef const double[:, ::1] rows, contexts, relevances, offsets, samples, basis
    cdef const double[::1] means
    cdef double[:, :, ::1] levels
    cdef double share, level_variance, level, constant, noise, temperature
    cdef Py_ssize_t points, arms, coordinates, size  # `size` counts the basis curves with the constant one
    cdef double[::1] place, weights, values, alike, other, own, loadings, gain

    def __init__(self, parts):
        self.points, self.arms = parts.rows.shape
        self.coordinates, self.size = len(parts.contexts), len(parts.basis) + 1
        shapes = [
            (self.coordinates, self.points), (2, self.coordinates), (2, self.points), (self.points,),
            (len(parts.samples), self.points), (self.size - 1, self.points),
            (len(parts.effects), self.size + 1, self.size),
        ]
        if [array.shape for array in parts[1:8]] != shapes or not parts.samples.size or not self.arms:
            raise ValueError("the curves' arrays do not fit together")
        (
            self.rows, self.contexts, self.relevances, self.offsets, self.means, self.samples, self.basis,
            self.levels,
        ) = [np.array(array, float, order="C") for array in parts[:8]]
        self.share, self.level_variance, self.level, self.constant, self.noise, self.temperature = parts[8:]
        self.place = np.zeros(self.coordinates)
        self.weights, self.alike, self.other = np.zeros((3, self.points))
        self.own, self.loadings, self.gain = np.zeros((3, self.size))
        self.values = np.zeros(self.arms)

    def effects(self):
        return np.array(self.levels)

    def draw(self, tuple code, uint64_t key, uint64_t turn):
        cdef uint64_t stream = branch(key, turn)
        cdef const double* sample = &self.samples[next_word(&stream) % <uint64_t> self.samples.shape[0], 0]
        cdef Py_ssize_t point, at, column
        cdef double* effect
        cdef double factor
        self.shape_kernel(code)
        for point in range(self.points):
            self.weights[point] = sample[point] * self.alike[point]
        for at in range(self.coordinates, len(code)):
            effect = self.effect_of(code[at])
            memcpy(&self.own[0], effect, self.size * sizeof(double))
            for column in range(1, self.size + 1):
                factor = self.temperature * next_normal(&stream)
                add_multiple(&self.own[0], factor, effect + column * self.size, self.size)
            for column in range(1, self.size):
                add_multiple(&self.weights[0], self.own[column], &self.basis[column - 1, 0], self.points)

    def value(self, const double[::1] row):
        return dot(self.checked(row), &self.weights[0], self.points)

    def best(self, bytes allowed):
        cdef const char* mask = mask_of(allowed, self.arms)
        cdef Py_ssize_t point, arm, best = NONE
        memset(&self.values[0], 0, self.arms * sizeof(double))
        for point in range(self.points):
            add_multiple(&self.values[0], self.weights[point], &self.rows[point, 0], self.arms)
        for arm in range(self.arms):
            if (mask == NULL or mask[arm]) and (best == NONE or self.values[arm] > self.values[best]):
                best = arm
        return best, -INFINITY if best == NONE else self.values[best]

    def learn(self, const double[::1] row, tuple code, double reward):
        cdef const double* arm = self.checked(row)
        cdef double* basis = &self.own[0]
        cdef Py_ssize_t point, at
        cdef double error, surprise, own, variance = self.noise
        self.shape_kernel(code)
        self.cauchy(1, &self.other[0])
        for point in range(self.points):
            self.alike[point] = arm[point] * self.alike[point] + self.level_variance * self.other[point]
        error = reward - self.level - dot(&self.alike[0], &self.means[0], self.points)
        basis[0] = self.constant
        for at in range(1, self.size):
            basis[at] = dot(arm, &self.basis[at - 1, 0], self.points)
        for at in range(self.coordinates, len(code)):
            error -= dot(self.effect_of(code[at]), basis, self.size)
        surprise = error
        for at in range(self.coordinates, len(code)):
            own = self.update(self.effect_of(code[at]), basis, error)
            error, variance = error * (self.noise / (self.noise + own)), variance + own
        return surprise / sqrt(variance)

    cdef double update(self, double* effect, const double* basis, double error) noexcept:
        """One level's Kalman step. Gives the variance that its curve had at this arm."""
        cdef Py_ssize_t column, size = self.size
        cdef double* gain = &self.gain[0]
        cdef double* root = effect + size
        memset(gain, 0, size * sizeof(double))
        for column in range(size):
            self.loadings[column] = dot(root + column * size, basis, size)
            add_multiple(gain, self.loadings[column], root + column * size, size)
        cdef double own = dot(&self.loadings[0], &self.loadings[0], size)
        cdef double total = self.noise + own
        cdef double damping = total + sqrt(self.noise) * sqrt(total)
        add_multiple(effect, error / total, gain, size)
        for column in range(size):
            add_multiple(root + column * size, -self.loadings[column] / damping, gain, size)
        return own

    cdef int shape_kernel(self, tuple code) except -1:
        cdef Py_ssize_t axis, point
        cdef double* alike = &self.alike[0]
        cdef double share = self.share
        if len(code) < self.coordinates:
            raise ValueError(f"a context must have {self.coordinates} coordinates, got {len(code)}")
        for axis in range(self.coordinates):
            self.place[axis] = code[axis]
        self.cauchy(0, alike)
        for point in range(self.points):
            alike[point] = 1 - share + share * alike[point]
        return 0

    cdef void cauchy(self, Py_ssize_t kernel, double* sums) noexcept:
        cdef Py_ssize_t axis, point
        cdef double x, relevance
        cdef const double* column
        memcpy(sums, &self.offsets[kernel, 0], self.points * sizeof(double))
        for axis in range(self.coordinates):
            x, relevance, column = self.place[axis], self.relevances[kernel, axis], &self.contexts[axis, 0]
            for point in range(self.points):
                sums[point] += relevance * ((column[point] - x) * (column[point] - x))
        for point in range(self.points):
            sums[point] = 1 / sums[point]

    cdef double* effect_of(self, double level) except NULL:
        if not 0 <= level < self.levels.shape[0]:
            raise IndexError(f"there is no level {level}")
        return &self.levels[<Py_ssize_t> level, 0, 0]

    cdef const double* checked(self, const double[::1] row) except NULL:
        if row.shape[0] != self.points:
            raise ValueError(f"a row must have {self.points} numbers, got {row.shape[0]}")
        return &row[0]
