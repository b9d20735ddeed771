/* From a rank to i0 = rank / B mod A and i1 = rank mod B (Triple 6.2), with no division.
 *
 * Cut the rank into 32-bit limbs x_j, and write 2^32j mod AB as a_j B + b_j. With u the sum of
 * x_j b_j, i1 is u mod B, and i0 is (u / B + the sum of x_j a_j) mod A. Both quotients are below
 * 2^35, so doubles give each to within one, and wrapping arithmetic then gives the remainder. */

#define CHOICES_A UINT64_C(2254848913647) /* C(48, 16) */
#define CHOICES_B UINT64_C(601080390)     /* C(32, 16) */

typedef struct {
    uint64_t weight[4]; /* a_j or b_j */
    double fraction[4]; /* the same, over the modulus */
} limb_weights;

typedef struct {
    limb_weights a, b;
} divider;

static void divider_prepare(divider *d) {
    uint64_t a = 0, b = 1;
    for (size_t j = 0; j < 4; j++) {
        d->a.weight[j] = a;
        d->b.weight[j] = b;
        d->a.fraction[j] = (double)a / CHOICES_A;
        d->b.fraction[j] = (double)b / CHOICES_B;
        for (size_t half = 0; half < 2; half++) { /* Multiply aB + b by 2^16, twice. */
            a = ((a << 16) + (b << 16) / CHOICES_B) % CHOICES_A;
            b = (b << 16) % CHOICES_B;
        }
    }
}

/* Divides *carry + the sum of limbs[j] * weight[j] by a constant modulus. Returns the remainder
 * and leaves the quotient in *carry. */
INLINE u64v divide(const u64v limbs[4], const limb_weights *by, uint64_t modulus, u64v *carry) {
    const bool wide = modulus > LOW_HALF;
    f64v estimate = to_double(*carry) * (1.0 / modulus);
    u64v low = *carry, high = {0};
    EACH (j, 4) {
        estimate += to_double(limbs[j]) * by->fraction[j];
        low += multiply_low(limbs[j], broadcast64(by->weight[j]));
        if (wide) {
            high += multiply_low(limbs[j], broadcast64(by->weight[j] >> 32));
        }
    }

    const u64v quotient = nearest_integer(estimate);
    low -= multiply_low(quotient, broadcast64(modulus));
    high -= multiply_low(quotient >> 32, broadcast64(modulus));
    if (wide) {
        high -= multiply_low(quotient, broadcast64(modulus >> 32));
    }

    /* Rounding up left a negative remainder. */
    const u64v remainder = low + (high << 32), negative = -(remainder >> 63);
    *carry = quotient + negative;
    return remainder + (negative & modulus);
}

INLINE void load_limbs(u64v limbs[4], const uint64_t *low, const uint64_t *high) {
    const u64v x = load(low), y = load(high);
    limbs[0] = x & LOW_HALF;
    limbs[1] = x >> 32;
    limbs[2] = y & LOW_HALF;
    limbs[3] = y >> 32;
}

/* Replaces the low and high words of up to ITB_TILE ranks by i0 and i1. A pass for each division
 * keeps the dependency chains short and the weights in registers. */
static void divide_ranks(divider d, uint64_t *low, uint64_t *high, size_t count) {
    u64v limbs[4], carry[ITB_TILE / LANES64], i1[ITB_TILE / LANES64];
    for (size_t v = 0; v < count / LANES64; v++) {
        load_limbs(limbs, low + LANES64 * v, high + LANES64 * v);
        carry[v] = broadcast64(0);
        i1[v] = divide(limbs, &d.b, CHOICES_B, &carry[v]);
    }
    for (size_t v = 0; v < count / LANES64; v++) {
        load_limbs(limbs, low + LANES64 * v, high + LANES64 * v);
        store(low + LANES64 * v, divide(limbs, &d.a, CHOICES_A, &carry[v]));
        store(high + LANES64 * v, i1[v]);
    }
}
