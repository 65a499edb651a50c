# Bounds on a row's running average within a block, from the block's ends alone. Twin: `average_bounds` in
# reference/row_search.py. They are derived in docs/exactness.md.

cdef double SURPRISE = 45.0  # a bound fails with probability at most exp(-SURPRISE)
cdef double SURPRISE_PER_BIT = 0.3466  # ln(2) / 2, rounded up


cdef inline double surprise_of(int64_t length) noexcept nogil:
    """ln(2 * length) / 2 pays for conditioning on a block's total; the length is a power of two."""
    return SURPRISE + SURPRISE_PER_BIT * (count_bits(length - 1) + 1)


cdef inline double stray(Block block, bint normal) noexcept nogil:
    """How far the running total can go to one side of the block's chord."""
    cdef int64_t length = block.stop - block.start
    if normal:
        return sqrt(0.5 * SURPRISE * length)
    cdef double successes = block.last - block.first
    cdef double variance = successes * (length - successes) / length
    cdef double surprise = surprise_of(length)
    cdef double bernstein = surprise * (0.0278 * surprise + 0.5 * variance)
    cdef double hoeffding = 0.125 * SURPRISE * length
    cdef double margin = 1.0 if hoeffding < bernstein else 0.1667 * surprise
    return <int64_t> (margin + sqrt(min(hoeffding, bernstein))) + 1


cdef inline double average_above(Block block, double z, bint normal) noexcept nogil:
    """A lower bound on total / count in a block that does not start at 0, and strays at most z."""
    cdef double likely = min((block.first - z) / block.start, (block.last - z) / block.stop)
    if normal:
        return likely
    return max(likely, block.first / (block.stop - (block.last - block.first)))  # all the failures first


cdef inline double average_below(Block block, double z, bint normal) noexcept nogil:
    cdef double likely = max((block.first + z) / block.start, (block.last + z) / block.stop)
    if normal:
        return likely
    return min(likely, block.last / (block.start + (block.last - block.first)))  # all the successes first


cdef inline double least_average(Block block, bint normal) noexcept nogil:
    return average_above(block, stray(block, normal), normal)


cdef inline double most_average(Block block, bint normal) noexcept nogil:
    return average_below(block, stray(block, normal), normal)
