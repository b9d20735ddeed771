/* What the add-rotate-XOR hashes share: one counter in each lane, and one word of the state in
 * each vector. `size` is a constant, the bytes in a word: 4 or 8. Either kind travels as a u64v. */

INLINE u64v add_words(u64v a, u64v b, size_t size) {
    return size == 8 ? a + b : (u64v)((u32v)a + (u32v)b);
}

INLINE u64v rotate_words(u64v x, int count, size_t size) {
    return size == 8 ? rotate64(x, count) : (u64v)rotate32((u32v)x, count);
}

INLINE u64v broadcast_word(uint64_t value, size_t size) {
    return size == 8 ? broadcast64(value) : (u64v)broadcast32(value);
}

INLINE void broadcast_words(u64v *to, const void *bytes, size_t count, size_t size) {
    for (size_t w = 0; w < count; w++) {
        to[w] = broadcast_word(read_le((const uint8_t *)bytes + size * w, size), size);
    }
}

/* The first 8 bytes of the inputs of LANES64 entries: the only ones that hold the counter. */
INLINE u64v first_words(const itb_hash *hash, uint32_t entry) {
    return counters(hash->first + entry) << 8 * hash->counter_at ^ read_le(hash->data, 8);
}

/* Those 8 bytes as one or two words, for a vector of entries. */
INLINE void set_first_words(u64v *to, const itb_hash *hash, uint32_t entry, size_t size) {
    to[0] = first_words(hash, entry);
    if (size == 4) {
        to[1] = first_words(hash, entry + LANES64);
        exchange_halves(&to[0], &to[1]);
    }
}

/* Likewise, a vector of listed 64-bit numbers as one or two words. */
INLINE void load_numbers(u64v *to, const uint64_t *numbers, size_t size) {
    to[0] = load(numbers);
    if (size == 4) {
        to[1] = load(numbers + LANES64);
        exchange_halves(&to[0], &to[1]);
    }
}

/* Stores the first `words` 64-bit words of the results h, from entry `at` on. */
INLINE void store_results(itb_row *out, size_t at, const u64v *h, size_t words, size_t size) {
    for (size_t w = 0; w < words; w++) {
        if (size == 8) {
            store(&out[w][at], h[w]);
        } else {
            u64v a = h[2 * w], b = h[2 * w + 1];
            exchange_halves(&a, &b);
            store(&out[w][at], a);
            store(&out[w][at + LANES64], b);
        }
    }
}

/* Half of a round of ChaCha or BLAKE: four mixing steps on the columns of the 4 x 4 state, or on
 * its diagonals. Step i adds message words order[2i] and order[2i + 1]; words from `live` on are
 * zero, and ChaCha has none. The steps advance together, so that the CPU finds independent work. */
INLINE void mix_state(u64v v[16], bool diagonals, const u64v *message, const uint8_t *order,
                      size_t live, const int rotations[4], size_t size) {
    EACH (half, 2) {
        EACH (i, 4) {
            u64v *a = &v[i], *b = &v[4 + (i + diagonals) % 4];
            u64v *c = &v[8 + (i + 2 * diagonals) % 4], *d = &v[12 + (i + 3 * diagonals) % 4];
            if (live && order[2 * i + half] < live) {
                *a = add_words(*a, message[order[2 * i + half]], size);
            }
            *a = add_words(*a, *b, size);
            *d = rotate_words(*d ^ *a, rotations[2 * half], size);
            *c = add_words(*c, *d, size);
            *b = rotate_words(*b ^ *c, rotations[2 * half + 1], size);
        }
    }
}
