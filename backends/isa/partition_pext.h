/* A stable partition of a word's bits, by BMI2. partition_serial.h gives the same.
 *
 *   partition(x, mask, bits)     of the low `bits` bits of x, the 16 under the mask go to the
 *                                bottom and the others above them, each in their old order
 *   unpartition(y, mask, bits)   the inverse
 *
 * x and y have no higher bits. A bit_words holds BIT_LANES words. */

typedef uint64_t bit_words;
enum { BIT_LANES = 1 };

INLINE bit_words partition(bit_words x, bit_words mask, __attribute__((unused)) int bits) {
    return _pext_u64(x, mask) | _pext_u64(x, ~mask) << 16;
}

INLINE bit_words unpartition(bit_words y, bit_words mask, __attribute__((unused)) int bits) {
    return _pdep_u64(y, mask) | _pdep_u64(y >> 16, ~mask);
}
