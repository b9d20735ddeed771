/* Unrank by position, as in unrank_planes.h, where there is no look-up inside a register.
 *
 * Each lane carries its own C(p, k) instead. C(p - 1, k - 1) is C(p, k) k / p, and C(p - 1, k) is
 * C(p, k) (p - k) / p. These are integers below 2^41, which doubles hold exactly. */

enum { UNRANK_WAYS = 8, UNRANK_BATCH = UNRANK_WAYS * LANES64 };

typedef struct {
    double picks;
    double full[48];    /* C(p, picks), from p = picks on */
    double inverse[48]; /* 1 / p */
} unranker;

static void unranker_prepare(unranker *u, int picks) {
    *u = (unranker){.picks = picks};
    u->full[picks] = 1;
    for (int p = 1; p < 48; p++) {
        u->inverse[p] = 1.0 / p;
        if (p > picks) {
            u->full[p] = u->full[p - 1] * p / (p - picks);
        }
    }
}

INLINE f64v only_where(u64v flags, f64v x) {
    return (f64v)(flags & (u64v)x);
}

/* Replaces UNRANK_BATCH indices by their masks: u->picks of the lowest `positions` bits. */
NOINLINE void unrank(const unranker *u, uint64_t *values, int positions) {
    const f64v zero = {0};
    f64v r[UNRANK_WAYS], k[UNRANK_WAYS], binomial[UNRANK_WAYS];
    u64v mask[UNRANK_WAYS] = {0};
    EACH (way, UNRANK_WAYS) {
        r[way] = to_double(load(values + LANES64 * way));
        k[way] = zero + u->picks;
        binomial[way] = zero + u->full[positions - 1];
    }
    for (int p = positions - 1; p >= 0; p--) {
        EACH (way, UNRANK_WAYS) {
            const u64v pick = (u64v)(r[way] >= binomial[way]);
            const f64v factor = only_where(pick, k[way]) + only_where(~pick, (double)p - k[way]);
            mask[way] = mask[way] + mask[way] - pick;
            r[way] -= only_where(pick, binomial[way]);
            k[way] -= only_where(pick, zero + 1);
            binomial[way] = binomial[way] * factor * u->inverse[p] + 0x1p52 - 0x1p52; /* rounded */
        }
    }
    EACH (way, UNRANK_WAYS) {
        store(values + LANES64 * way, mask[way]);
    }
}
