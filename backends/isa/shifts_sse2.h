/* The shifts of partition_bytes.h and kernels/pixels.h, where lanes cannot shift by different
 * counts. Valgrind reports any secret count of an SSE2 shift, so these use none. */
#define OWN_SHIFTS

/* Keeps clang from moving a scalar shift back into a vector. */
INLINE uint64_t scalar(uint64_t x) {
    __asm__("" : "+r"(x));
    return x;
}

INLINE u64v shift_left(u64v x, u64v count) {
    return (u64v){scalar(x[0] << count[0]), scalar(x[1] << count[1])};
}

INLINE u64v shift_right(u64v x, u64v count) {
    return (u64v){scalar(x[0] >> count[0]), scalar(x[1] >> count[1])};
}

/* For bytes, multiplying is as quick as shifting each lane apart. */
typedef uint16_t u16v __attribute__((vector_size(VECTOR_BYTES)));

/* factor * 2^count, below 2^16, in each quarter of the lane: the count joins the exponent. */
INLINE u16v scaled(double factor, u64v count) {
    const f64v product = (f64v)((u64v)((f64v){0} + factor) + (count << 52));
    const u16v x = (u16v)(product + 0x1p52);
    return (u16v){x[0], x[0], x[0], x[0], x[4], x[4], x[4], x[4]};
}

INLINE u64v low_bits(u64v count) {
    return (u64v)scaled(0x0101, count) - EVERY_BYTE;
}

/* Times 2^8 + 2, a byte lies twice side by side, and the rotation is in the product's high byte. */
INLINE u64v rotate_sevens(u64v t, u64v left, __attribute__((unused)) u64v right) {
    const u16v factor = scaled(0x0102, left);
    const u16v even = ((u16v)t & 0xFF) * factor, odd = ((u16v)t >> 8) * factor;
    return (u64v)((even & 0x7F00) >> 8 | (odd & 0x7F00));
}
