# The reward table: a row for each arm, fixed by the seed, and read in any order. Twin: reference/table.py.

cdef extern from "vector.h" nogil:
    int count_bits(uint64_t word)

cdef enum:
    COIN_LEAF = 128     # the plays in a leaf of a row's tree: two words of bits
    NORMAL_LEAF = 32    # shorter, as reading into it takes a normal draw for each play
    SHORT_RUN = 256     # the longest run of normals whose squares are added one by one
    MOST_MEMOS = 1 << 15


cdef struct Block:
    # The plays after `start`, up to and including `stop`, and the row's totals at those two counts.
    int64_t start, stop
    double first, last


cdef struct Reader:
    # A place in a leaf. Coins are dealt when it is opened, and normals are drawn one by one.
    int64_t count, stop
    double total, last
    uint64_t bits[2]  # of normals: bits[0] is their stream


cdef struct Row:
    # A reward is base + gain * draw, where a draw is a coin of this chance or a standard normal.
    double base, gain, chance
    uint64_t key
    Block span     # the doubling block that was used last
    Block leaf     # the leaf that was opened last; if it is of coins, its `bits` are kept
    uint64_t bits[2]
    Reader reader  # where the step engine has got to


cdef struct Memo:
    int64_t count
    Py_ssize_t arm
    double total


cdef inline double mean_reward(const Row* row, double total, int64_t count) noexcept nogil:
    """Every engine gets its means here, so that they round alike."""
    return row.base + row.gain * (total / count)


cdef class Table(Kernel):
    """Rows of draws. `describe(site)` gives (base, gain, chance), and is called once for each row."""

    cdef Row* rows
    cdef readonly Py_ssize_t size
    cdef uint64_t key
    cdef bint bounded  # whether rewards stay in [0, 1]
    cdef object describe

    def __cinit__(self, describe, uint64_t seed, *_):
        self.own(&self.rows)
        self.describe = describe
        self.key = branch(mix(seed), 0)
        self.bounded = True

    cpdef int add(self, tuple site) except -1:
        base, gain, chance = self.describe(site)
        reserve(&self.rows, (self.size + 1) * sizeof(Row))
        cdef Row* row = &self.rows[self.size]
        row.base, row.gain, row.chance = base, gain, chance
        row.key = branch(self.key, self.size)
        self.size += 1
        return 0

    cdef int read(self, Py_ssize_t arm, int64_t plays, double* drawn) except -1 nogil:
        """Move the row's reader on by some plays, and give the sum of their draws."""
        return 0

    cdef double total_at(self, Py_ssize_t arm, int64_t count) noexcept nogil:
        return self.rows[arm].reader.total

    cdef bint sums_at_once(self, int64_t plays) noexcept nogil:
        """Whether a run of this many plays need not be read one by one. It promises `squares`."""
        return False

    cdef double squares(self, Py_ssize_t arm, int64_t start, int64_t plays, double total) noexcept nogil:
        """The sum of the squares of some draws after `start`, which add up to `total`."""
        return 0.0

    def total(self, Py_ssize_t arm, int64_t count):
        """The sum of the row's first `count` draws."""
        if not 0 <= arm < self.size:
            raise IndexError(f"the table has no row {arm}")
        return self.total_at(arm, count)


@cython.final
cdef class TreeTable(Table):
    """Coins or normals, with random access: each total is drawn given two totals around it."""

    cdef bint normal
    cdef int64_t leaf
    cdef Memo* memo  # recent totals; a lost one is drawn again, to the same value
    cdef int64_t memo_mask

    def __init__(self, describe, seed, bint normal, int64_t horizon=8 * MOST_MEMOS):
        self.normal = normal
        self.bounded = not normal
        self.leaf = NORMAL_LEAF if normal else COIN_LEAF
        self.own(&self.memo)
        while self.memo_mask + 1 < min(horizon // 8, MOST_MEMOS):  # clearing more would slow a short run
            self.memo_mask = 2 * self.memo_mask + 1
        reserve(&self.memo, (self.memo_mask + 1) * sizeof(Memo))

    cdef inline Block span_of(self, Py_ssize_t arm, int64_t count) noexcept nogil:
        """The doubling block that holds play `count`, which is at least 1."""
        cdef Row* row = &self.rows[arm]
        cdef Block span = row.span
        if count <= span.start and (self.normal or count <= span.start >> 8):
            span = Block(0, 0, 0.0, 0.0)
        while count <= span.start:  # whole numbers can be taken away again without rounding
            span = Block(span.start >> 1 if span.start > self.leaf else 0, span.start, span.first, span.first)
            span.first -= self.draw_span(row, span)
        while span.stop < count:
            span = Block(span.stop, max(2 * span.stop, self.leaf), span.last, span.last)
            span.last += self.draw_span(row, span)
        row.span = span
        return span

    cdef inline double draw_span(self, const Row* row, Block span) noexcept nogil:
        cdef uint64_t stream = branch(row.key, span.stop)
        if self.normal:
            return sqrt(<double> (span.stop - span.start)) * next_normal(&stream)
        return next_binomial(&stream, span.stop - span.start, row.chance)

    cdef inline double draw_middle(self, Py_ssize_t arm, Block block, int rejected) noexcept nogil:
        """So many attempts at it are known to be `rejected`."""
        cdef int64_t half = (block.stop - block.start) >> 1
        cdef uint64_t stream = branch(self.rows[arm].key, block.start + half) + 2 * rejected * GOLDEN
        if self.normal:
            return 0.5 * (block.first + block.last) + sqrt(0.5 * half) * next_normal(&stream)
        return block.first + next_left_half(&stream, half, <int64_t> (block.last - block.first))

    cdef inline void halve(self, Py_ssize_t arm, Block block, Block* left, Block* right) noexcept nogil:
        cdef int64_t middle = (block.start + block.stop) >> 1
        cdef Memo* memo = &self.memo[branch(self.rows[arm].key, middle) & self.memo_mask]
        if memo.count != middle or memo.arm != arm:
            memo[0] = Memo(middle, arm, self.draw_middle(arm, block, 0))
        left[0] = Block(block.start, middle, block.first, memo.total)
        right[0] = Block(middle, block.stop, memo.total, block.last)

    cdef inline Reader open(self, Py_ssize_t arm, Block leaf) noexcept nogil:
        cdef Reader reader
        cdef Row* row = &self.rows[arm]
        cdef uint64_t stream = branch(row.key, leaf.start + 1)
        reader.count, reader.stop, reader.total, reader.last = leaf.start, leaf.stop, leaf.first, leaf.last
        if self.normal:
            reader.bits[0], reader.bits[1] = stream, 0
        else:
            if row.leaf.stop != leaf.stop:
                deal(stream, <int> (leaf.last - leaf.first), row.bits)
            reader.bits[0], reader.bits[1] = row.bits[0], row.bits[1]
        row.leaf = leaf
        return reader

    cdef inline void advance(self, Reader* reader, int64_t count) noexcept nogil:
        """Move to a later count in the same leaf."""
        cdef int64_t left = reader.stop - count
        if left == 0:
            reader.total = reader.last
        elif self.normal:
            for left in range(reader.stop - reader.count, left, -1):
                reader.total += (
                    (reader.last - reader.total) / left + sqrt(1.0 - 1.0 / left) * next_normal(reader.bits)
                )
        elif left <= 64:
            reader.total = reader.last - count_bits(reader.bits[1] >> (64 - left))
        else:
            reader.total = reader.last - (
                count_bits(reader.bits[1]) + count_bits(reader.bits[0] >> (128 - left))
            )
        reader.count = count

    cdef inline Block block_around(self, Py_ssize_t arm, int64_t low, int64_t high) noexcept nogil:
        """The least block that holds the plays from `low` to `high`; or else the span that holds `low`."""
        cdef Block block = self.rows[arm].leaf, left, right
        if block.start < low and high <= block.stop:
            return block
        block = self.span_of(arm, low)
        while block.stop - block.start > self.leaf and not low <= (block.start + block.stop) >> 1 < high:
            if high > block.stop:
                break
            self.halve(arm, block, &left, &right)
            block = left if low <= left.stop else right
        return block

    cdef Reader seek(self, Py_ssize_t arm, int64_t count) noexcept nogil:
        cdef Reader reader = self.open(arm, self.block_around(arm, count, count))
        self.advance(&reader, count)
        return reader

    cdef int read(self, Py_ssize_t arm, int64_t plays, double* drawn) except -1 nogil:
        cdef Reader* reader = &self.rows[arm].reader
        cdef double before = reader.total
        if reader.count + plays <= reader.stop:
            self.advance(reader, reader.count + plays)
        else:
            reader[0] = self.seek(arm, reader.count + plays)
        drawn[0] = reader.total - before
        return 0

    cdef double total_at(self, Py_ssize_t arm, int64_t count) noexcept nogil:
        if count == self.rows[arm].reader.count:
            return self.rows[arm].reader.total
        return self.seek(arm, count).total if count > 0 else 0.0

    cdef bint sums_at_once(self, int64_t plays) noexcept nogil:
        return not self.normal or plays > SHORT_RUN

    cdef double squares(self, Py_ssize_t arm, int64_t start, int64_t plays, double total) noexcept nogil:
        cdef uint64_t stream = branch(branch(self.rows[arm].key, 0), start)
        return total * total / plays + next_chi_squared(&stream, plays - 1) if self.normal else total


@cython.final
cdef class SampledTable(Table):
    """The user's own draws, read in order. `sample(arm, count)` gives some of those after `count`."""

    cdef object sample
    cdef list batches    # by arm: the array that `cursors` points into
    cdef double** cursors

    def __init__(self, describe, seed, sample, bint bounded):
        self.sample, self.bounded = sample, bounded
        self.batches = []
        self.own(&self.cursors)

    cpdef int add(self, tuple site) except -1:
        reserve(&self.cursors, (self.size + 1) * sizeof(double*))
        self.batches.append(None)
        return Table.add(self, site)

    cdef int refill(self, Py_ssize_t arm) except -1 with gil:
        cdef Reader* reader = &self.rows[arm].reader
        cdef double[::1] batch = self.sample(arm, reader.count)
        self.batches[arm] = batch.base
        self.cursors[arm] = &batch[0]
        reader.stop += batch.shape[0]
        return 0

    cdef int read(self, Py_ssize_t arm, int64_t plays, double* drawn) except -1 nogil:
        cdef Reader* reader = &self.rows[arm].reader
        drawn[0] = 0.0
        for _ in range(plays):
            if reader.count == reader.stop:
                self.refill(arm)
            drawn[0] += self.cursors[arm][0]
            reader.total += self.cursors[arm][0]
            self.cursors[arm] += 1
            reader.count += 1
        return 0
