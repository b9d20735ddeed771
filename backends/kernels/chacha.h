/* The chacha20 adapter, which mirrors reference/primitives/chacha.py, and the plain keystream
 * (RFC 8439). The nonce is zero in both. */

NOINLINE void chacha_block(u64v out[16], const u64v key[8], u64v counter) {
    static const int rotations[4] = {32 - 16, 32 - 12, 32 - 8, 32 - 7};
    u64v start[16], v[16];
    EACH (i, 4) {
        start[i] = broadcast_word(read_le(&"expand 32-byte k"[4 * i], 4), 4);
        start[4 + i] = key[i];
        start[8 + i] = key[4 + i];
        start[12 + i] = i == 0 ? counter : broadcast64(0);
    }
    EACH (i, 16) {
        v[i] = start[i];
    }
    EACH (round, 10) {
        mix_state(v, false, NULL, NULL, 0, rotations, 4);
        mix_state(v, true, NULL, NULL, 0, rotations, 4);
    }
    EACH (i, 16) {
        out[i] = add_words(v[i], start[i], 4);
    }
}

/* Turns h from the previous result into the XOR of the first `halves` half-blocks of the keystream
 * under K ^ group ^ h. */
INLINE void chacha_fold(u64v h[8], const itb_hash *hash, size_t group, size_t halves) {
    u64v key[8], block[16];
    EACH (w, 8) {
        uint32_t word =
            read_le(hash->key + 4 * w, 4) ^ read_le(hash->groups + 32 * group + 4 * w, 4);
        key[w] = h[w] ^ broadcast_word(word, 4);
        h[w] = broadcast64(0);
    }
    for (size_t half = 0; half < halves; half++) {
        if (half % 2 == 0) {
            chacha_block(block, key, broadcast_word(half / 2, 4));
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

static void chacha20_stream(const uint8_t *key, uint8_t *out, size_t first, size_t count) {
    u64v key_words[8], words[16];
    broadcast_words(key_words, key, 8, 4);

    uint32_t blocks[LANES32][16];
    for (size_t at = first, end = first + count; at < end; at += sizeof blocks) {
        u32v counter;
        EACH (lane, LANES32) {
            counter[lane] = at / 64 + lane;
        }
        chacha_block(words, key_words, (u64v)counter);
        for (size_t lane = 0; lane < LANES32; lane++) {
            EACH (w, 16) {
                blocks[lane][w] = ((u32v)words[w])[lane];
            }
        }
        memcpy(out + at, blocks, smaller(sizeof blocks, end - at));
    }
}
