# Indices that depend on an arm's own count and mean alone, and lower bounds on them that hold as rounded.
# Twins: `index` and `least_index` of the rules in reference/grid.py and reference/zooming.py.

cdef enum Shape:
    ROOT_SHAPE       # mean + weight * sqrt(confidence / (count + shift))
    MOSS_SHAPE       # mean + weight * sqrt(max(0, ln(confidence / count)) / count)
    GIVEN_SHAPE      # mean + weight * the user's radius
    BERNSTEIN_SHAPE  # mean + weight * Bernstein's radius
    BALL_SHAPE       # Bernstein's radius alone
    KL_SHAPE         # the largest q with count * kl(mean, q) <= confidence


cdef struct Bonus:
    Shape shape
    double weight, confidence, shift
    double variance  # Bernstein's, if it is known; otherwise negative
    double unplayed  # the index at count 0; never infinity, so that there is a number above it
    void* given      # a GivenRadius


cdef enum:
    GIVEN_MEMO_SIZE = 1 << 12

cdef double KL_ERROR = 1e-12  # more than the relative error of kl_width


@cython.final
cdef class GivenRadius:
    """Calls `function(count)`. What that raises is left with the pulse, and NaN ends every search."""

    cdef object function
    cdef Pulse pulse
    cdef int64_t counts[GIVEN_MEMO_SIZE]  # one more than the count of each of `radii`
    cdef double radii[GIVEN_MEMO_SIZE]

    def __init__(self, function, Pulse pulse not None):
        self.function, self.pulse = function, pulse

    cdef inline double at(self, int64_t count) noexcept nogil:
        cdef Py_ssize_t slot = mix(count) & (GIVEN_MEMO_SIZE - 1)
        if self.counts[slot] != count + 1:
            if self.pulse.error is not None:
                return NAN
            self.counts[slot], self.radii[slot] = count + 1, self.call(count)
        return self.radii[slot]

    cdef double call(self, int64_t count) noexcept with gil:
        self.pulse.work += 100
        try:
            return self.function(count)
        except BaseException as error:
            self.pulse.error, self.pulse.work = error, WORK_BETWEEN_BEATS
            return NAN


cdef inline Bonus bonus_of(Shape shape, double weight, double confidence) noexcept nogil:
    """For a grid, which plays each arm once first."""
    return Bonus(shape, weight, confidence, 0.0, -1.0, DBL_MAX, NULL)


cdef inline bint ignores_mean(const Bonus* bonus) noexcept nogil:
    return bonus.shape <= GIVEN_SHAPE


cdef inline double bonus_at(const Bonus* bonus, int64_t count) noexcept nogil:
    """For the shapes that ignore the mean. It never rises with the count, even as rounded."""
    if bonus.shape == ROOT_SHAPE:
        return bonus.weight * sqrt(bonus.confidence / (count + bonus.shift))
    return other_bonus_at(bonus, count)


cdef double other_bonus_at(const Bonus* bonus, int64_t count) noexcept nogil:
    """Apart, so that the common shape is inlined."""
    if bonus.shape == GIVEN_SHAPE:
        return bonus.weight * (<GivenRadius> bonus.given).at(count)
    return bonus.weight * sqrt(log(bonus.confidence / count) / count) if count < bonus.confidence else 0.0


cdef inline double concave_until(const Bonus* bonus) noexcept nogil:
    """Up to this count, count * bonus is concave, and is computed to a few roundings."""
    if bonus.shape == MOSS_SHAPE:
        return 0.5 * bonus.confidence
    return INFINITY if bonus.shape == ROOT_SHAPE else 0.0


cdef inline double index_from(const Bonus* bonus, double mean, int64_t count) noexcept nogil:
    if ignores_mean(bonus):
        return mean + bonus_at(bonus, count)
    if bonus.shape == KL_SHAPE:
        return mean + kl_width(mean, bonus.confidence / count)
    return least_index(bonus, mean, mean, count)


cdef double least_index(const Bonus* bonus, double least, double most, int64_t count) noexcept nogil:
    """For the other shapes: over the means from `least` to `most`, and the counts up to `count`."""
    cdef double width
    if bonus.shape == KL_SHAPE:
        width = kl_width(least, bonus.confidence / count)
        return least + (width - kl_error(least, width))
    cdef double variance = bonus.variance if bonus.variance >= 0.0 else max(least, 0.0) * max(1.0 - most, 0.0)
    cdef double share = bonus.confidence / (count + 1)
    cdef double radius = sqrt(variance * share) + 1.5 * share
    return radius if bonus.shape == BALL_SHAPE else least + bonus.weight * radius


cdef inline bint may_be_below(
    const Bonus* bonus, double least, double most, int64_t count, double level
) noexcept nogil:
    """False only if `least_index` is at least the level. KL-UCB's seldom has to be solved for."""
    cdef double width = (level - least) * (1.0 + 100.0 * KL_ERROR), room = 1.0 - least
    if bonus.shape == KL_SHAPE and width <= 0.0:
        return False
    if bonus.shape != KL_SHAPE or not (1e-200 < least and 1e-8 < width < room):
        return least_index(bonus, least, most, count) < level
    # The divergence is the integral of (x - least) / variance(x) over the width. As 1 / variance is convex,
    # Jensen's inequality bounds that from below and the chord from above, mostly closely enough.
    cdef double needed = 0.5 * count * width * width, part = width * (2.0 / 3.0)
    cdef double first = least * room, last = (least + width) * (room - width)
    if needed * (last + 2.0 * first) <= 3.0 * bonus.confidence * first * last:
        return False
    if needed > bonus.confidence * (least + part) * (room - part):
        return True
    # The margin in `width` allows for log in place of the slower log1p.
    cdef double divergence = least * log_shortfall(width / least, log(1.0 + width / least))
    divergence += room * log_shortfall(-width / room, log(1.0 - width / room))
    return divergence * count > bonus.confidence


cdef inline double kl_error(double mean, double width) noexcept nogil:
    """More than the error of `kl_width`. It shrinks near an index of 1, to which long stretches round."""
    return KL_ERROR * min(width, 40.0 * (1.0 - mean - width) + 0.01 * width)


cdef inline double log_shortfall(double x, double logarithm) noexcept nogil:
    """x - ln(1 + x), given the logarithm. Near 0, where the two cancel, it is a series."""
    if fabs(x) > 0.03:
        return x - logarithm
    cdef double total = 0.0
    cdef int power
    for power in range(12, 1, -1):
        total = 1.0 / power - x * total
    return x * x * total


cdef double kl_width(double mean, double allowance) noexcept nogil:
    """The largest w with kl(mean, mean + w) <= allowance."""
    if mean >= 1.0:
        return 0.0
    if mean <= 1e-200:
        return -expm1(-allowance)
    cdef double room = 1.0 - mean, share, width, divergence, step
    cdef double y = (sqrt(2.0 * allowance * mean * room) + allowance) / room
    while True:
        share = -expm1(-y)
        width = room * share
        divergence = mean * log_shortfall(width / mean, log1p(width / mean))
        divergence += room * log_shortfall(-share, -y)
        step = (divergence - allowance) * (mean + width) / width
        y -= step
        if not fabs(step) > 1e-8 * y:
            return room * -expm1(-y)
