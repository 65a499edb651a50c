/* The parts of the samplers that are written for the compiler to vectorise. Twin: reference/samplers.py. */
#ifndef LIPBAND_SAMPLERS_H
#define LIPBAND_SAMPLERS_H

#include <string.h>

#include "vector.h"

/* Batches of blocks get a clone for AVX-512 too, which multiplies 64-bit words in one instruction. Nothing that
   the step engine calls does: a little of it slows some processors down for a long while. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define LIPBAND_CLONED_WIDE __attribute__((flatten, target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define LIPBAND_CLONED_WIDE LIPBAND_CLONED
#endif

#define GOLDEN 0x9E3779B97F4A7C15u

static inline uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

/* The key, or starting state, of the stream with this number under `key`. */
static inline uint64_t branch(uint64_t key, uint64_t number) {
    return mix(key + (number + 1) * 0xD1B54A32D192ED03u);
}

/* Loops run on to a multiple of four, which leaves no slow remainder. Their arrays must have the room. */
static inline int padded(int count) { return (count + 3) & ~3; }

/* Casts for whole numbers under 2^52, by way of their bits, as AVX2 has no instruction for them. */
static inline uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, 8);
    return bits;
}

static inline uint64_t as_word(double whole) { return bits_of(whole + 0x1p52) - bits_of(0x1p52); }

static inline double as_double(uint64_t word) {
    double shifted;
    word |= bits_of(0x1p52);
    memcpy(&shifted, &word, 8);
    return shifted - 0x1p52;
}

/* What `next_uniform` gives when the stream reaches this state. */
static inline double uniform_at(uint64_t state) {
    const uint64_t word = mix(state) >> 11;
    return as_double(word >> 1) * 0x1p-52 + as_double((word & 1) + 1) * 0x1p-53;
}

/* Sets a uniformly random choice of `successes` among 128 bits, by Floyd's method. */
LIPBAND_CLONED
static void deal(uint64_t stream, int successes, uint64_t *bits) {
    const int marked = successes <= 64 ? successes : 128 - successes, spared = 128 - marked;
    uint64_t picks[64];
    uint8_t taken[128] = {0};
    for (uint64_t i = 0; i < (uint64_t)padded(marked); i++) {
        stream += GOLDEN;
        picks[i] = (mix(stream) >> 8) * (spared + i + 1) >> 56;
    }
    for (int i = 0; i < marked; i++) {
        taken[spared + i] = taken[picks[i]];
        taken[picks[i]] = 1;
    }
    for (int side = 0; side < 2; side++) {
        uint64_t word = 0;
        for (int at = 0; at < 64; at += 8) {
            const uint8_t *t = taken + 64 * side + at;
            const uint64_t eight = (t[0] | t[1] << 8 | t[2] << 16 | (uint32_t)t[3] << 24) |
                                   (uint64_t)(t[4] | t[5] << 8 | t[6] << 16 | (uint32_t)t[7] << 24) << 32;
            word |= eight * 0x0102040810204080u >> 56 << at; /* gathers a bit from each byte */
        }
        bits[side] = marked == successes ? word : ~word;
    }
}

/* One attempt of `split_minority`, with no branch or logarithm. Gives the draw if it is accepted, `otherwise`
   if it is rejected, and NaN if that is too close to call.

   It is accepted if u * exp(fall / 2) <= 1, and fall / 2 is between y and y / (1 - excess). */
static inline double attempt_split(uint64_t state, double middle, double odd, double per_a, double curvature,
                                   double reach, double otherwise) {
    const double u = uniform_at(state + GOLDEN);
    const double offset = reach * (2.0 * uniform_at(state + 2 * GOLDEN) - 1.0) / u;
    const double shifted = offset + 0.5 + odd, nearest = shifted + 0x1.8p52 - 0x1.8p52;
    const double x = nearest - (nearest > shifted ? 1.0 : 0.0) - odd;
    const double y = 0.5 * curvature * x * x, excess = (0.5 + 2.0 * y) * per_a;
    double growth = 1.0 + y * (1.0 / 16 + y * (1.0 / 512));
    growth *= growth, growth *= growth, growth *= growth, growth *= growth; /* from exp(y - error) to exp(y) */
    const double spare = 1.0 - u * growth, error = 1e-9 + y * y * y * (1.0 / 1536);
    const int64_t rejected = (fabs(offset) >= middle + 0.5) | (spare < -1e-9);
    const int64_t accepted = (excess < 1.0) & ((spare - error) * (1.0 - excess) > y * excess);
    return rejected ? otherwise : accepted ? middle + x : NAN;
}

/* The totals in the middle of some blocks of a row of coins, as `TreeTable.halve` gives them. For the few that
   two attempts do not settle, it is infinite if both were rejected, and otherwise NaN. */
LIPBAND_CLONED_WIDE
static void try_to_halve(uint64_t key, const double *start, const double *stop, const double *first,
                         const double *last, int count, double *__restrict totals) {
    for (int i = 0; i < padded(count); i++) {
        const double half = 0.5 * (stop[i] - start[i]), successes = last[i] - first[i];
        const double marked = successes > half ? 2.0 * half - successes : successes;
        const double middle = 0.5 * marked, odd = 0.5 * as_double(as_word(marked) & 1);
        const double per_a = 1.0 / (middle + 1.0), curvature = per_a + 1.0 / (half - middle + 1.0);
        const double reach = sqrt(1.0 / (2.718281828459045 * curvature)) + 0.5;
        const uint64_t stream = branch(key, as_word(start[i] + half));
        double drawn = attempt_split(stream + 2 * GOLDEN, middle, odd, per_a, curvature, reach, INFINITY);
        drawn = attempt_split(stream, middle, odd, per_a, curvature, reach, drawn);
        totals[i] = first[i] + (successes > half ? half - drawn : drawn);
    }
}

#endif
