# Distances between points with coordinates. Twin: reference/norm.py.

cdef extern from "vector.h" nogil:
    void fold_gaps(
        const double* columns, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t dim,
        const double* low, const double* high, double p, double* out,
    )
    double farthest_gap(double x, double low, double high)

cdef enum:
    SCAN_CHUNK = 2048  # points whose partial sums stay in the first-level cache


cdef struct Norm:
    # The distance is scale * (l_p length of the gaps) ^ exponent.
    double p, scale, exponent


cdef inline double length_of(const double* gaps, Py_ssize_t dim, double p) noexcept nogil:
    cdef double total = 0.0, largest = 0.0
    cdef Py_ssize_t axis
    if p == 2.0:
        for axis in range(dim):
            total += gaps[axis] * gaps[axis]
        return sqrt(total)
    for axis in range(dim):
        total += gaps[axis]
        largest = max(largest, gaps[axis])
    if p == 1.0:
        return total
    if p == INFINITY or largest == 0.0:
        return largest
    total = 0.0
    for axis in range(dim):
        total += pow(gaps[axis] / largest, p)  # so that a large p does not overflow
    return largest * pow(total, 1.0 / p)


cdef inline double distance_for(const Norm* norm, double length) noexcept nogil:
    return norm.scale * (length if norm.exponent == 1.0 else pow(length, norm.exponent))


cdef inline double distance_of(const Norm* norm, const double* gaps, Py_ssize_t dim) noexcept nogil:
    return distance_for(norm, length_of(gaps, dim, norm.p))


cdef inline double reach_of(const Norm* norm, double distance) noexcept nogil:
    """The length whose distance this is."""
    cdef double plain = distance / norm.scale
    return plain if norm.exponent == 1.0 else min(pow(plain, 1.0 / norm.exponent), 1e300)


cdef void farthest_lengths(
    const double* columns, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t dim,
    const double* low, const double* high, double p, double* gaps, double* out,
) noexcept nogil:
    """The l_p length from each point to the farthest corner of a box. `gaps` is scratch."""
    cdef Py_ssize_t i, axis
    if p == 1.0 or p == 2.0 or p == INFINITY:
        fold_gaps(columns, stride, count, dim, low, high, p, out)
        return
    for i in range(count):
        for axis in range(dim):
            gaps[axis] = farthest_gap(columns[axis * stride + i], low[axis], high[axis])
        out[i] = length_of(gaps, dim, p)


def lengths_from(const double[:, ::1] columns, const double[::1] origin, double p):
    """The l_p length from `origin` to each point; `columns` has a row for each coordinate."""
    cdef Py_ssize_t dim = columns.shape[0], count = columns.shape[1], chunk, i
    if origin.shape[0] != dim:
        raise ValueError(f"origin must have {dim} coordinates, got {origin.shape[0]}")
    cdef double[::1] out = np.empty(count), gaps = np.empty(dim)
    with nogil:
        for chunk in range((count + SCAN_CHUNK - 1) // SCAN_CHUNK):
            i = chunk * SCAN_CHUNK
            farthest_lengths(
                &columns[0, i], count, min(SCAN_CHUNK, count - i), dim, &origin[0], &origin[0], p, &gaps[0],
                &out[i],
            )
    return np.asarray(out)
