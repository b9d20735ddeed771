/* areion256 and areion512. Mirrors reference/primitives/areion.py.
 *
 * A state is `blocks` vectors, 2 or 4, and an array holds `ways` states one after another. */

enum { AREION_VECTORS = 16, AREION_PIECES = 3 }; /* at most */

static const unsigned char AREION_CONSTANTS[15][17] = {
    "\x44\x73\x70\x03\x2e\x8a\x19\x13\xd3\x08\xa3\x85\x88\x6a\x3f\x24",
    "\x89\x6c\x4e\xec\x98\xfa\x2e\x08\xd0\x31\x9f\x29\x22\x38\x09\xa4",
    "\x6c\x0c\xe9\x34\xcf\x66\x54\xbe\x77\x13\xd0\x38\xe6\x21\x28\x45",
    "\x17\x09\x47\xb5\xb5\xd5\x84\x3f\xdd\x50\x7c\xc9\xb7\x29\xac\xc0",
    "\xac\xb5\xdf\x98\xa6\x0b\x31\xd1\x1b\xfb\x79\x89\xd9\xd5\x16\x92",
    "\x96\x7e\x26\x6a\xed\xaf\xe1\xb8\xb7\xdf\x1a\xd0\xdb\x72\xfd\x2f",
    "\xf7\x6c\x91\xb3\x47\x99\xa1\x24\x99\x7f\x2c\xf1\x45\x90\x7c\xba",
    "\x90\xe6\x74\x15\x87\x0d\x92\x36\x66\xc1\xef\x58\x28\x2e\x1f\x80",
    "\x58\xb6\x8e\x72\x8f\x74\x95\x0d\x7e\x3d\x93\xf4\xa3\xfe\x58\xa4",
    "\xb5\x59\x5a\xc2\x1d\xa4\x54\x7b\xee\x4a\x15\x82\x58\xcd\x8b\x71",
    "\xf0\x85\x60\x28\x23\xb0\xd1\xc5\x13\x60\xf2\x2a\x39\xd5\x30\x9c",
    "\x0e\x18\x3a\x60\xb0\xdc\x79\x8e\xef\x38\xdb\xb8\x18\x79\x41\xca",
    "\x27\x4b\x31\xbd\xc1\x77\x15\xd7\x3e\x8a\x1e\xb0\x8b\x0e\x9e\x6c",
    "\x94\xab\x55\xaa\xf3\x25\x55\xe6\x60\x5c\x60\x55\xda\x2f\xaf\x78",
    "\xb6\x10\xab\x2a\x6a\x39\xca\x55\x40\x14\xe8\x63\x62\x98\x48\x57",
};

INLINE void areion_permute(aes_vec *states, const aes_vec *constants, size_t blocks, size_t ways) {
    const size_t rounds = blocks == 2 ? 10 : 15;
    EACH (i, rounds) {
        EACH (way, ways) {
            aes_vec *x = states + blocks * way;
            const aes_vec x0 = x[0];
            if (blocks == 2) {
                x[0] = aes_round(aes_round(x0, constants[i]), x[1]);
            } else {
                x[0] = aes_round(x0, x[1]);
                x[1] = aes_round(aes_last(x[2], constants[i]), aes_zero());
                x[2] = aes_round(x[2], x[3]);
            }
            x[blocks - 1] = aes_last(x0, aes_zero());
        }
    }
}

/* out = P(x ^ key), for states that share the key. */
INLINE void areion_keyed(aes_vec *out, const aes_vec *x, const aes_vec *key,
                         const aes_vec *constants, size_t blocks, size_t ways) {
    EACH (v, blocks * ways) {
        out[v] = aes_xor(x[v], key[v % blocks]);
    }
    areion_permute(out, constants, blocks, ways);
}

/* The inputs that do not depend on the counter, in every lane. */
typedef struct {
    aes_vec constants[15], key[4];
    aes_vec groups[ITB_MAX_CALLS];   /* each with E XORed in */
    aes_vec piece[AREION_PIECES][4]; /* the length or zero, then the data */
    size_t pieces;
} areion_inputs;

static void areion_prepare(areion_inputs *in, const itb_hash *hash, size_t blocks) {
    static const uint8_t E[16] = {1};
    const size_t rate = 16 * blocks - 8;
    for (size_t i = 0; i < 15; i++) {
        in->constants[i] = aes_broadcast(AREION_CONSTANTS[i]);
    }
    for (size_t b = 0; b < blocks; b++) {
        in->key[b] = aes_broadcast(hash->key + 16 * b);
    }
    for (size_t b = 0; b < blocks * hash->calls; b++) {
        aes_vec block = aes_broadcast(hash->groups + 16 * b);
        in->groups[b] = b % blocks ? block : aes_xor(block, aes_broadcast(E));
    }
    in->pieces = ceil_div(hash->length, rate);
    for (size_t i = 0; i < in->pieces; i++) {
        uint64_t piece[8] = {i == 0 ? hash->length : 0};
        memcpy(piece + 1, hash->data + rate * i, rate);
        for (size_t b = 0; b < blocks; b++) {
            in->piece[i][b] = aes_broadcast(piece + 2 * b);
        }
    }
}

INLINE void areion(const itb_hash *hash, uint32_t first, size_t count, size_t words, itb_row *out,
                   size_t blocks, size_t ways) {
    const size_t vectors = blocks * ways;
    areion_inputs in;
    areion_prepare(&in, hash, blocks);

    for (size_t i = 0; i < count; i += AES_LANES * ways) {
        aes_vec start[AREION_VECTORS], start_keyed[AREION_VECTORS], x[AREION_VECTORS];
        EACH (v, vectors) {
            start[v] = in.piece[0][v % blocks];
            x[v] = aes_zero();
        }
        EACH (way, ways) {
            aes_vec counter =
                aes_counters(hash->first + first + i + AES_LANES * way, 1, 8 * hash->counter_at);
            start[blocks * way] = aes_xor(start[blocks * way], counter);
        }
        /* The first P(x ^ K) does not involve the seed, so it serves every call of the chain. */
        areion_keyed(start_keyed, start, in.key, in.constants, blocks, ways);

        for (size_t group = 0; group < hash->calls; group++) {
            aes_vec seed[AREION_VECTORS], keyed[AREION_VECTORS];
            EACH (v, vectors) {
                seed[v] = aes_xor(x[v], in.groups[blocks * group + v % blocks]);
                x[v] = aes_xor(start[v], seed[v]);
            }
            areion_permute(x, in.constants, blocks, ways);
            EACH (v, vectors) {
                x[v] = aes_xor(x[v], start_keyed[v]);
            }

            for (size_t piece = 1; piece < in.pieces; piece++) {
                EACH (v, vectors) {
                    x[v] = aes_xor(x[v], in.piece[piece][v % blocks]);
                }
                areion_keyed(keyed, x, in.key, in.constants, blocks, ways);
                EACH (v, vectors) {
                    x[v] = aes_xor(x[v], seed[v]);
                }
                areion_permute(x, in.constants, blocks, ways);
                EACH (v, vectors) {
                    x[v] = aes_xor(x[v], keyed[v]);
                }
            }
        }

        EACH (v, vectors) {
            const size_t word = 2 * (v % blocks), at = i + AES_LANES * (v / blocks);
            if (word < words) {
                aes_store_words(&out[word][at], &out[word + 1][at], x[v]);
            }
        }
    }
}

_Static_assert(ITB_TILE % (AES_LANES * AREION256_WAYS) == 0 &&
                   ITB_TILE % (AES_LANES * AREION512_WAYS) == 0,
               "a batch must not overrun the tile");
_Static_assert(2 * AREION256_WAYS <= AREION_VECTORS && 4 * AREION512_WAYS <= AREION_VECTORS,
               "the states must fit their arrays");

static void areion256(const itb_hash *hash, uint32_t first, size_t count, size_t words,
                      itb_row *out) {
    areion(hash, first, count, words, out, 2, AREION256_WAYS);
}

static void areion512(const itb_hash *hash, uint32_t first, size_t count, size_t words,
                      itb_row *out) {
    areion(hash, first, count, words, out, 4, AREION512_WAYS);
}
