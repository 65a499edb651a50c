# Counter-based random streams and exact samplers. Twin: reference/samplers.py, which explains them.

cdef extern from "samplers.h" nogil:
    const uint64_t GOLDEN
    uint64_t mix(uint64_t z)
    uint64_t branch(uint64_t key, uint64_t number)
    void deal(uint64_t stream, int successes, uint64_t* bits)
    void try_to_halve(
        uint64_t key, const double* start, const double* stop, const double* first, const double* last,
        int count, double* totals,
    )

cdef double TO_UNIT = 1.0 / 9007199254740992.0  # 2^-53


cdef inline uint64_t next_word(uint64_t* stream) noexcept nogil:
    stream[0] += GOLDEN
    return mix(stream[0])


cdef inline double next_uniform(uint64_t* stream) noexcept nogil:
    """In (0, 1]."""
    return <double> <int64_t> ((next_word(stream) >> 11) + 1) * TO_UNIT


cdef inline double next_normal(uint64_t* stream) noexcept nogil:
    cdef double u, v, square
    while True:
        u = 2.0 * next_uniform(stream) - 1.0
        v = 2.0 * next_uniform(stream) - 1.0
        square = u * u + v * v
        if 0.0 < square < 1.0:
            return u * sqrt(-2.0 * log(square) / square)


cdef double next_chi_squared(uint64_t* stream, int64_t degrees) noexcept nogil:
    cdef double d = 0.5 * degrees - 1.0 / 3.0, x, y
    while True:
        x = next_normal(stream)
        y = x / sqrt(9.0 * d)
        if y > -1.0 and log(next_uniform(stream)) < 0.5 * x * x + d * (
            3.0 * (log1p(y) - y) - y * y * (3.0 + y)
        ):
            return 2.0 * d * (1.0 + y) * (1.0 + y) * (1.0 + y)


cdef inline int64_t round_down(double x) noexcept nogil:
    """floor(), which is a library call on plain x86-64."""
    cdef int64_t whole = <int64_t> x
    return whole - (x < <double> whole)


cdef double stirling_tail(double z) noexcept nogil:
    if z < 16.0:
        return lgamma(z) - (z - 0.5) * log(z) + z - 0.5 * log(2.0 * M_PI)
    cdef double w = 1.0 / (z * z)
    return (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - (1.0 / 1680 - w / 1188) * w) * w) * w) / z


cdef double log_gamma_rise(double z, double step) noexcept nogil:
    return (z + step - 0.5) * log1p(step / z) - step + stirling_tail(z + step) - stirling_tail(z)


cdef int64_t next_binomial(uint64_t* stream, int64_t plays, double chance) noexcept nogil:
    if chance > 0.5:
        return plays - next_binomial(stream, plays, 1.0 - chance)
    if chance == 0.0:
        return 0
    if plays * chance < 10.0:
        return binomial_by_waiting(stream, plays, chance)
    return binomial_by_rejection(stream, plays, chance)


cdef int64_t binomial_by_waiting(uint64_t* stream, int64_t plays, double chance) noexcept nogil:
    cdef double rate = log1p(-chance), left = plays, wait
    cdef int64_t successes = 0
    while True:
        wait = log(next_uniform(stream)) / rate
        if wait >= left:
            return successes
        left -= round_down(wait) + 1
        successes += 1


cdef int64_t binomial_by_rejection(uint64_t* stream, int64_t plays, double chance) noexcept nogil:
    cdef double spread = sqrt(plays * chance * (1.0 - chance))
    cdef double b = 1.15 + 2.53 * spread
    cdef double a = -0.0873 + 0.0248 * b + 0.01 * chance
    cdef int64_t mode = <int64_t> ((plays + 1) * chance), step
    cdef double centre = plays * chance - mode + 0.5
    cdef double wins = mode + 1, losses = plays - mode + 1
    cdef double u, v, edge, offset, height
    while True:
        u = next_uniform(stream) - 0.5
        v = next_uniform(stream)
        edge = 0.5 - fabs(u)
        if edge == 0.0:
            continue
        offset = (2.0 * a / edge + b) * u + centre
        if not -mode <= offset < losses:
            continue
        step = round_down(offset)
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return mode + step
        height = step * log(losses * chance / (wins * (1.0 - chance)))
        height = height - log_gamma_rise(wins, step) - log_gamma_rise(losses, -step)
        if log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)) <= height:
            return mode + step


cdef inline int64_t next_left_half(uint64_t* stream, int64_t half, int64_t successes) noexcept nogil:
    """How many of the successes among 2 * half plays fall in the first half."""
    if successes > half:
        return half - split_minority(stream, half, 2 * half - successes)
    return split_minority(stream, half, successes)


cdef int64_t split_minority(uint64_t* stream, int64_t half, int64_t marked) noexcept nogil:
    if marked == 0:
        return 0
    cdef double middle = 0.5 * marked, odd = 0.5 * (marked & 1)
    cdef double a = middle + 1.0, b = half - middle + 1.0
    cdef double curvature = 1.0 / a + 1.0 / b
    cdef double reach = sqrt(1.0 / (M_E * curvature)) + 0.5
    cdef double u, offset, x, least, room, allowed
    cdef int64_t step
    while True:
        u = next_uniform(stream)
        offset = reach * (2.0 * next_uniform(stream) - 1.0) / u
        if fabs(offset) >= middle + 0.5:
            continue
        step = round_down(offset + 0.5 + odd)
        x = step - odd
        # The fall of the log-probability from its top is between `least` and least * a^3 / room.
        least = curvature * x * x
        room = (a - 0.5) * (a * a - x * x)
        if least * a * a * a <= (1.0 - u) * (3.0 - u) * room:
            break
        if u * (u + least) > 1.0:
            continue
        allowed = -2.0 * log(u)
        if least * a * a * a <= allowed * room:
            break
        if least <= allowed and fabs(x) <= middle and allowed >= (
            log_gamma_rise(a, x) + log_gamma_rise(a, -x) + log_gamma_rise(b, x) + log_gamma_rise(b, -x)
        ):
            break
    return marked // 2 + step


def sample_binomial(uint64_t key, Py_ssize_t size, int64_t plays, double chance):
    """One draw from each of the first `size` streams under `key`."""
    cdef int64_t[::1] draws = np.empty(size, np.int64)
    cdef uint64_t stream
    for i in range(size):
        stream = branch(key, i)
        draws[i] = next_binomial(&stream, plays, chance)
    return np.asarray(draws)


def sample_left_half(uint64_t key, Py_ssize_t size, int64_t half, int64_t successes):
    """One draw from each of the first `size` streams under `key`."""
    cdef int64_t[::1] draws = np.empty(size, np.int64)
    cdef uint64_t stream
    for i in range(size):
        stream = branch(key, i)
        draws[i] = next_left_half(&stream, half, successes)
    return np.asarray(draws)


def try_left_halves(uint64_t key, int size, double half, double successes):
    """`sample_left_half` by way of `try_to_halve`, so not finite in places."""
    cdef double[:, ::1] ends = np.zeros((5, size + 8))
    cdef Py_ssize_t i
    for i in range(size + 8):
        ends[0, i], ends[1, i], ends[3, i] = i - half, i + half, successes
    try_to_halve(key, &ends[0, 0], &ends[1, 0], &ends[2, 0], &ends[3, 0], size, &ends[4, 0])
    return np.asarray(ends[4, :size])
