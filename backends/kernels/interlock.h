/* split and merge. Mirrors reference/interlock.py, one pass over a tile for each phase: hash,
 * divide, unrank, move the bits. No branch or address depends on a rank or on the data.
 *
 * S1 is never spread over the 48 positions. Partitioning a block by S0 leaves the other 32 bits
 * side by side, which is just where Unrank(i1) numbers them. */

_Static_assert(ITB_TILE % UNRANK_BATCH == 0, "a batch must not overrun the tile");

typedef union {
    bit_words all;
    uint64_t lane[BIT_LANES];
} block_words;

/* Moves the bits of `live` blocks, which lie `stride` apart from block k on. */
INLINE void move_blocks(uint8_t *frame, uint8_t *const lanes[3], size_t k, size_t stride,
                        size_t live, const uint64_t *masks0, const uint64_t *masks1, bool merging) {
    bit_words mask0, mask1;
    memcpy(&mask0, masks0, sizeof mask0);
    memcpy(&mask1, masks1, sizeof mask1);

    block_words x = {0};
    for (size_t i = 0, at = k; i < live; i++, at += stride) {
        if (merging) {
            EACH (lane, 3) {
                x.lane[i] |= read_le(lanes[lane] + 2 * at, 2) << 16 * lane;
            }
        } else {
            x.lane[i] = read_le(frame + 6 * at, 4) | read_le(frame + 6 * at + 4, 2) << 32;
        }
    }

    if (merging) {
        bit_words others = unpartition(x.all >> 16, mask1, 32);
        x.all = unpartition((x.all & 0xFFFF) | others << 16, mask0, 48);
    } else {
        bit_words once = partition(x.all, mask0, 48);
        x.all = (once & 0xFFFF) | partition(once >> 16, mask1, 32) << 16;
    }

    for (size_t i = 0, at = k; i < live; i++, at += stride) {
        if (merging) {
            write_le(frame + 6 * at, x.lane[i], 4);
            write_le(frame + 6 * at + 4, x.lane[i] >> 32, 2);
        } else {
            EACH (lane, 3) {
                write_le(lanes[lane] + 2 * at, x.lane[i] >> 16 * lane, 2);
            }
        }
    }
}

INLINE void interlock(uint8_t *frame, const itb_hash *ranks, uint8_t *const *lane_pointers,
                      size_t first, size_t count, bool merging) {
    uint8_t *const lanes[3] = {lane_pointers[0], lane_pointers[1], lane_pointers[2]};
    const size_t per_group = ranks->words / 2, end = first + count;
    divider dividing;
    unranker unranking;
    divider_prepare(&dividing);
    unranker_prepare(&unranking);

    ALIGNED itb_row tile[8];
    for (size_t k = first; k < end; k += per_group * ITB_TILE) {
        const size_t blocks = smaller(per_group * ITB_TILE, end - k);
        const size_t padded = ceil_div(ceil_div(blocks, per_group), UNRANK_BATCH) * UNRANK_BATCH;
        ranks->kernel(ranks, k / per_group, padded, ranks->words, tile);

        /* Rows 2j and 2j + 1 hold the rank of block j of every group, and end as its masks. */
        for (size_t j = 0; j < per_group && j < blocks; j++) {
            uint64_t *masks0 = tile[2 * j], *masks1 = tile[2 * j + 1];
            divide_ranks(dividing, masks0, masks1, padded);
            for (size_t g = 0; g < padded; g += UNRANK_BATCH) {
                unrank(&unranking, masks0 + g, 48);
                unrank(&unranking, masks1 + g, 32);
            }

            const size_t groups = ceil_div(blocks - j, per_group);
            for (size_t g = 0; g < groups; g += BIT_LANES) {
                move_blocks(frame, lanes, k + per_group * g + j, per_group,
                            smaller(BIT_LANES, groups - g), masks0 + g, masks1 + g, merging);
            }
        }
    }
}

static void split(const uint8_t *frame, const itb_hash *ranks, uint8_t *const *lanes, size_t first,
                  size_t count) {
    interlock((uint8_t *)frame, ranks, lanes, first, count, false);
}

static void merge(uint8_t *const *lanes, const itb_hash *ranks, uint8_t *frame, size_t first,
                  size_t count) {
    interlock(frame, ranks, lanes, first, count, true);
}
