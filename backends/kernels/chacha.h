/* The two adapters of reference/primitives/chacha.py, and the plain keystream (RFC 8439). */

/* The 20 rounds, with `input` as the last row. A block adds the first state; HChaCha20 does not. */
NOINLINE void chacha_rounds(u64v out[16], const u64v key[8], const u64v input[4], bool block) {
    static const int rotations[4] = {32 - 16, 32 - 12, 32 - 8, 32 - 7};
    u64v start[16], v[16];
    EACH (i, 4) {
        start[i] = broadcast_word(read_le(&"expand 32-byte k"[4 * i], 4), 4);
        start[4 + i] = key[i];
        start[8 + i] = key[4 + i];
        start[12 + i] = input[i];
    }
    EACH (i, 16) {
        v[i] = start[i];
    }
    EACH (round, 10) {
        mix_state(v, false, NULL, NULL, 0, rotations, 4);
        mix_state(v, true, NULL, NULL, 0, rotations, 4);
    }
    if (block) {
        EACH (i, 16) {
            v[i] = add_words(v[i], start[i], 4);
        }
    }
    EACH (i, 16) {
        out[i] = v[i];
    }
}

/* key = K ^ S, where S is a group of the seed XORed with the previous result h. */
INLINE void chacha_key(u64v key[8], const u64v h[8], const itb_hash *hash, size_t group) {
    EACH (w, 8) {
        uint32_t word =
            read_le(hash->key + 4 * w, 4) ^ read_le(hash->groups + 32 * group + 4 * w, 4);
        key[w] = h[w] ^ broadcast_word(word, 4);
    }
}

/* Turns h from the previous result into the XOR of the first `halves` half-blocks of the keystream
 * under K ^ group ^ h. */
INLINE void chacha_fold(u64v h[8], const itb_hash *hash, size_t group, size_t halves) {
    u64v key[8], block[16];
    chacha_key(key, h, hash, group);
    EACH (w, 8) {
        h[w] = broadcast64(0);
    }
    for (size_t half = 0; half < halves; half++) {
        if (half % 2 == 0) {
            chacha_rounds(block, key, (u64v[4]){broadcast_word(half / 2, 4)}, true);
        }
        EACH (w, 8) {
            h[w] ^= block[8 * (half % 2) + w];
        }
    }
}

static void chacha20(const itb_hash *hash, uint32_t first, size_t count, size_t words,
                     itb_row *out) {
    /* LE64(n), then the XOR of the pieces. The first 8 bytes of the input join it in the loop. */
    const size_t pieces = ceil_div(hash->length, 24);
    uint64_t folded[4] = {hash->length};
    for (size_t w = 1; w < 3 * pieces; w++) {
        folded[1 + w % 3] ^= read_le(hash->data + 8 * w, 8);
    }
    u64v without_head[8], data[8];
    broadcast_words(without_head, folded, 8, 4);
    memcpy(data, without_head, sizeof data);

    /* The first call's key does not depend on the counter, so neither does its keystream. */
    u64v first_keystream[8] = {0};
    chacha_fold(first_keystream, hash, 0, pieces);

    for (size_t i = 0; i < count; i += LANES32) {
        u64v h[8];
        set_first_words(&data[2], hash, first + i, 4);
        data[2] ^= without_head[2];
        data[3] ^= without_head[3];
        EACH (w, 8) {
            h[w] = data[w] ^ first_keystream[w];
        }
        for (size_t group = 1; group < hash->calls; group++) {
            chacha_fold(h, hash, group, pieces);
            EACH (w, 8) {
                h[w] ^= data[w];
            }
        }
        store_results(out, i, h, words, 4);
    }
}

static void hchacha20_chain(const itb_hash *hash, uint32_t first, size_t count, size_t words,
                            itb_row *out) {
    const size_t pieces = ceil_div(hash->length, 15);
    u64v inputs[5][4];
    for (size_t j = 0; j < pieces; j++) {
        uint8_t piece[16];
        memcpy(piece, hash->data + 15 * j, 15);
        piece[15] = j + 1 < pieces ? 0 : 0x80 + hash->length - 15 * j;
        broadcast_words(inputs[j], piece, 4, 4);
    }

    for (size_t i = 0; i < count; i += LANES32) {
        u64v h[8] = {0}, state[16];
        set_first_words(inputs[0], hash, first + i, 4);
        for (size_t group = 0; group < hash->calls; group++) {
            chacha_key(h, h, hash, group);
            for (size_t j = 0; j < pieces; j++) {
                chacha_rounds(state, h, inputs[j], false);
                EACH (w, 4) {
                    h[w] = state[w];
                    h[4 + w] = state[12 + w];
                }
            }
        }
        store_results(out, i, h, words, 4);
    }
}

static void chacha20_stream(const itb_stream *stream, const itb_row numbers, size_t count,
                            itb_row *out) {
    u64v key[8], input[4], number[2], block[16];
    broadcast_words(key, stream->key, 8, 4);
    broadcast_words(input + 1, stream->nonce, 3, 4);
    for (size_t i = 0; i < count; i += LANES32) {
        load_numbers(number, numbers + i, 4);
        input[0] = number[0];
        chacha_rounds(block, key, input, true);
        store_results(out, i, block, 8, 4);
    }
}

/* That keystream, with a zero nonce. */
static void chacha20_noise(const uint8_t *key, uint8_t *out, size_t first, size_t count) {
    itb_stream stream = {.kernel = chacha20_stream, .words = 8};
    memcpy(stream.key, key, 32);
    memset(out + first, 0, count);
    xor_keystream(&stream, &(itb_stripes){.width = 1 << 30, .period = 1 << 30}, 0, out, first,
                  count);
}

#define CHACHA_KERNELS                                                                             \
    KERNEL(chacha20), KERNEL(hchacha20_chain), KERNEL(chacha20_stream), KERNEL(chacha20_noise)
