/* The tests by which a row query skips a block or a part of a leaf. docs/exactness.md derives them. */
#ifndef LIPBAND_ROW_SEARCH_H
#define LIPBAND_ROW_SEARCH_H

#include <float.h>

#include "samplers.h"

typedef struct {
    double level;          /* only an index less than this is of interest */
    double base, per_gain; /* of the row */
    double surprise;       /* a block is skipped wrongly with probability at most exp(-surprise) */
    double per_bit;        /* what conditioning on a block's total adds to that, for each doubling of it */
    double concave_until;  /* count * bonus is concave up to this count */
} Bar;

enum { SKIP = 0, OPEN = 1, UNCLEAR = 2 };
enum { BATCH = 64 };

/* A count, the row's total there, and the bonus there if that ignores the mean. */
typedef struct {
    double count, total, bonus;
} Mark;

/* The starts, the middles or the stops of a batch of blocks. */
typedef struct {
    double counts[BATCH], totals[BATCH], bonuses[BATCH];
} Marks;

static inline Mark mark_at(const Marks *marks, int i) {
    const Mark mark = {marks->counts[i], marks->totals[i], marks->bonuses[i]};
    return mark;
}

static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }

static inline double rounding(const Bar *bar, double bonus) {
    return 8.0 * DBL_EPSILON * (fabs(bar->level) + fabs(bar->base) + bonus);
}

/* With this bonus, an average draw of at least so much leaves an index that is not under the level. */
static inline double needed_average(const Bar *bar, double bonus) {
    return (bar->level - bar->base - bonus + rounding(bar, bonus)) * bar->per_gain;
}

/* Whether the running total can stray far enough from a block's chord to fall under the needed total. It is
   `stray` multiplied out, as roots and divisions are slow. The needed total lies under a straight line, which
   has the bonus of each end if count * bonus is concave, and otherwise the last bonus at both.

   The allowance for rounding would stop a level stretch of indices being skipped, so that is UNCLEAR.
   A branch here, even one written as ?:, is apt to stop `judge_all` being vectorised. */
static inline int64_t judge(const Bar *bar, Mark from, Mark to, int normal) {
    const double length = to.count - from.count, successes = to.total - from.total;
    const double failures = length - successes;
    const double first_bonus = to.count <= bar->concave_until ? from.bonus : to.bonus;
    const double before = from.total - needed_average(bar, first_bonus) * from.count;
    const double after = to.total - needed_average(bar, to.bonus) * to.count;
    const double z = lesser(after, before), wider = greater(after, before);
    const double bits = as_double(bits_of(length) >> 52) - 1022.0; /* of twice the length */
    const double surprise = bar->surprise + bar->per_bit * bits;
    /* Each of these rules the block out if it is positive. */
    const double bridge = 2.0 * z * wider - bar->surprise * length;
    const double hoeffding = 8.0 * greater(z - 1.0, 0.0) * (wider - 1.0) - bar->surprise * length;
    const double bernstein = length * z * (2.0 * z - 0.6667 * surprise) - surprise * successes * failures;
    const double failures_first = before * successes + after * failures - successes * failures;
    const double safety = normal ? bridge : greater(greater(hoeffding, bernstein), failures_first);
    const double blur = rounding(bar, to.bonus) * bar->per_gain * to.count;
    const double clarity = lesser(successes * failures, 8.0 - blur);
    const uint64_t may = !(lesser(safety, z) > 0.0), is_unclear = !(clarity > 0.0);
    return (int64_t)(may << is_unclear);
}

LIPBAND_CLONED_WIDE
static void judge_all(const Bar *bar, const Marks *from, const Marks *to, int count,
                      int64_t *__restrict verdicts) {
    const Bar held = *bar;
    for (int i = 0; i < padded(count); i++) verdicts[i] = judge(&held, mark_at(from, i), mark_at(to, i), 0);
}

/* Bit i says whether byte i of a leaf's coins would take the running total under a line, if its failures came
   first. The line starts `spare` under the total, and rises by `slope` a play. */
LIPBAND_CLONED
static unsigned doubtful_bytes(const uint64_t *coins, double spare, double slope) {
    const double per_failure = slope > 0.0 ? slope : 0.0, steep = slope > 1.0 ? 8.0 * (slope - 1.0) : 0.0;
    uint64_t doubtful = 0, so_far = 0;
    for (int side = 0; side < 2; side++) {
        uint64_t ones = coins[side] - ((coins[side] >> 1) & 0x5555555555555555u); /* in each byte */
        ones = (ones & 0x3333333333333333u) + ((ones >> 2) & 0x3333333333333333u);
        ones = (ones + (ones >> 4)) & 0x0f0f0f0f0f0f0f0fu;
        const uint64_t before = ((ones << 8) + so_far) * 0x0101010101010101u;
        uint64_t found = 0;
#pragma GCC unroll 1 /* or it is unrolled before it can be vectorised */
        for (uint64_t i = 0; i < 8; i++) {
            const double total = as_double(before >> 8 * i & 255);
            const double failures = 8.0 - as_double(ones >> 8 * i & 255);
            const double line = slope * as_double(64 * side + 8 * i) + per_failure * failures + steep;
            found |= (uint64_t)!(spare + total >= line) << i;
        }
        doubtful |= found << 8 * side;
        so_far = (before + ones) >> 56;
    }
    return (unsigned)doubtful;
}

#endif
