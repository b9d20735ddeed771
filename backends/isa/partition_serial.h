/* A stable partition of a word's bits, one bit at a time and with no branch, for CPUs with no
 * fast PEXT. partition_pext.h lists the operations. */

typedef u64v bit_words;
enum { BIT_LANES = LANES64 };

/* One bit set in each: where the next bit under the mask goes, and where the next other one. */
typedef struct {
    u64v chosen, other;
} cursors;

/* Returns the place of the bit whose mask bit is the lowest of `mask`, and moves that cursor on. */
INLINE u64v next_place(cursors *next, u64v mask) {
    u64v other = (mask & 1) - 1;
    u64v chosen_step = next->chosen & ~other, other_step = next->other & other;
    next->chosen += chosen_step;
    next->other += other_step;
    return chosen_step | other_step;
}

INLINE bit_words partition(bit_words x, bit_words mask, int picks, int bits) {
    cursors next = {broadcast64(1), broadcast64(1 << picks)};
    u64v y = {0};
    for (int bit = 0; bit < bits; bit++, x >>= 1, mask >>= 1) {
        y |= next_place(&next, mask) & -(x & 1);
    }
    return y;
}

INLINE bit_words unpartition(bit_words y, bit_words mask, int picks, int bits) {
    cursors next = {broadcast64(1), broadcast64(1 << picks)};
    u64v x = {0};
    for (int bit = 0; bit < bits; bit++, mask >>= 1) {
        /* Negating a set bit sets the top one, so the result enters from the top. */
        x = x >> 1 | (-(y & next_place(&next, mask)) & UINT64_C(1) << 63);
    }
    return x >> (64 - bits);
}
