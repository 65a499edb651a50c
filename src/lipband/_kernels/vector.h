/* What Cython cannot say: bit counts, and loops that are cloned for AVX2.
   GCC, clang and MSVC all know `__restrict`; by default MSVC does not know `restrict`. */
#ifndef LIPBAND_VECTOR_H
#define LIPBAND_VECTOR_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* The clone is picked when the library loads, so the wheel stays portable. Both give the same bits. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define LIPBAND_CLONED __attribute__((target_clones("avx2", "default")))
#else
#define LIPBAND_CLONED
#endif

/* Without -mpopcnt the compiler's builtin is a library call, which is slower than this. */
static inline int count_bits(uint64_t x) {
    x -= (x >> 1) & 0x5555555555555555u;
    x = (x & 0x3333333333333333u) + ((x >> 2) & 0x3333333333333333u);
    return (int)((((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u) >> 56);
}

static inline int lowest_bit(uint32_t x) {
#ifdef __GNUC__
    return __builtin_ctz(x);
#else
    return count_bits(~x & (x - 1));
#endif
}

static inline double farthest_gap(double x, double low, double high) {
    return x - low > high - x ? x - low : high - x;
}

/* For each of `count` points, stored one coordinate after another `stride` apart, the l_p length to the
   farthest corner of a box. p is 1, 2 or infinity. */
LIPBAND_CLONED
static void fold_gaps(const double *columns, ptrdiff_t stride, ptrdiff_t count, ptrdiff_t dim,
                      const double *lows, const double *highs, double p, double *__restrict out) {
    for (ptrdiff_t i = 0; i < count; i++) out[i] = 0.0;
    for (ptrdiff_t axis = 0; axis < dim; axis++) {
        const double *__restrict column = columns + axis * stride;
        const double low = lows[axis], high = highs[axis];
        for (ptrdiff_t i = 0; i < count; i++) {
            const double gap = farthest_gap(column[i], low, high);
            out[i] = p == 2.0 ? out[i] + gap * gap : p == 1.0 ? out[i] + gap : gap > out[i] ? gap : out[i];
        }
    }
    if (p == 2.0) {
        for (ptrdiff_t i = 0; i < count; i++) out[i] = sqrt(out[i]);
    }
}

/* A group of ball_tree.pxi has FAN limits, FAN hollows, FAN lows for each axis, and perhaps as many highs. */
enum { FAN = 32, HOLLOWS = FAN, LOWS = 2 * FAN };

static inline float larger(float a, float b) { return a > b ? a : b; }

static inline float nearest_gap(float x, const float *low, ptrdiff_t to_high) {
    return to_high ? larger(larger(*low - x, x - low[to_high]), 0.0f) : fabsf(*low - x);
}

enum { LARGEST, SUM, SQUARES }; /* the proxies */

static inline float fold(int proxy, float total, float gap) {
    return proxy == SQUARES ? total + gap * gap : proxy == SUM ? total + gap : larger(total, gap);
}

/* Bit i says whether entry i of a group is within its limit of the point. Its highs are `to_high` after its
   lows. The first axis is set apart, as clearing `folded` would be slower. */
static inline uint32_t within_limits(const float *group, ptrdiff_t to_high, ptrdiff_t dim, int proxy,
                                     const float *point) {
    float folded[FAN];
    uint32_t bits = 0;
    for (int i = 0; i < FAN; i++) {
        const float gap = nearest_gap(point[0], &group[LOWS + i], to_high);
        folded[i] = proxy == SQUARES ? gap * gap : gap;
    }
    for (ptrdiff_t axis = 1; axis < dim; axis++) {
        for (int i = 0; i < FAN; i++) {
            const float gap = nearest_gap(point[axis], &group[LOWS + axis * FAN + i], to_high);
            folded[i] = fold(proxy, folded[i], gap);
        }
    }
    for (int i = 0; i < FAN; i++) bits |= (uint32_t)(folded[i] < group[i]) << i;
    return bits;
}

static inline uint32_t outside_hollows(const float *group, float away) {
    uint32_t bits = 0;
    for (int i = 0; i < FAN; i++) bits |= (uint32_t)(group[HOLLOWS + i] <= away) << i;
    return bits;
}

/* Lists the entries, in some groups of a level, whose balls may lie over a point that is `away` from the
   origin. Says how many there are. */
LIPBAND_CLONED
static ptrdiff_t sift_groups(const float *level, ptrdiff_t to_high, ptrdiff_t dim, int proxy,
                             const float *point, float away, const int32_t *groups, ptrdiff_t count,
                             int32_t *__restrict entries) {
    ptrdiff_t found = 0;
    for (ptrdiff_t at = 0; at < count; at++) {
        const float *group = level + groups[at] * (LOWS + dim * FAN + to_high);
        /* Constant arguments give the usual case a loop of its own. */
        uint32_t bits = proxy == SQUARES && !to_high ? within_limits(group, 0, dim, SQUARES, point)
                                                     : within_limits(group, to_high, dim, proxy, point);
        if (to_high) bits &= outside_hollows(group, away);
        for (; bits; bits &= bits - 1) entries[found++] = groups[at] * FAN + lowest_bit(bits);
    }
    return found;
}

LIPBAND_CLONED
static void add_multiple(double *__restrict sums, double factor, const double *__restrict terms,
                         ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) sums[i] += factor * terms[i];
}

#endif
