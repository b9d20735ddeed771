/* A stable partition of a word's bits, by BMI2. partition_bytes.h gives the same.
 *
 *   partition(x, mask, picks, bits)     of the low `bits` bits of x, the `picks` under the mask go
 *                                       to the bottom and the others above, each in their old order
 *   unpartition(y, mask, picks, bits)   the inverse
 *
 * x and y have no higher bits. A bit_words holds BIT_LANES words. */

typedef uint64_t bit_words;
enum { BIT_LANES = 1 };

INLINE bit_words partition(bit_words x, bit_words mask, int picks,
                           __attribute__((unused)) int bits) {
    return _pext_u64(x, mask) | _pext_u64(x, ~mask) << picks;
}

INLINE bit_words unpartition(bit_words y, bit_words mask, int picks,
                             __attribute__((unused)) int bits) {
    return _pdep_u64(y, mask) | _pdep_u64(y >> picks, ~mask);
}
