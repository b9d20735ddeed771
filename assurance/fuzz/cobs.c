/* A libFuzzer target for the COBS kernels, on heap buffers of exactly the contract's sizes. */
#include "common.h"

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>

#ifdef AVX2
#include <immintrin.h>
TARGET_BEGIN("avx2")
#include "isa/avx2.h"
#include "kernels/cobs.h"
TARGET_END
#else
#include "isa/portable.h"
#include "kernels/cobs.h"
#endif

/* The oracle guides nothing, and comparisons in it would slow the fuzzer. */
#define ORACLE static __attribute__((noinline, no_sanitize("coverage")))

/* As reference.cobs.encode, a byte at a time. */
ORACLE size_t plain_encode(const uint8_t *lane, size_t size, uint8_t *out) {
    size_t code_at = 0, at = 1;
    for (size_t i = 0; i < size; i++) {
        if (lane[i]) {
            out[at++] = lane[i];
        }
        if (!lane[i] || at - code_at == 0xFF) {
            out[code_at] = at - code_at;
            code_at = at++;
        }
    }
    out[code_at] = at - code_at;
    return at;
}

/* As reference.cobs.decode_payload: decode anything, and accept it if it encodes back. */
ORACLE ptrdiff_t plain_decode(const uint8_t *payload, size_t size, uint8_t *lane) {
    const uint8_t *terminator = memchr(payload, 0, size);
    const size_t end = terminator ? (size_t)(terminator - payload) : 0;
    size_t length = 0;
    for (size_t at = 0; at < end; at += payload[at]) {
        for (size_t i = at + 1; i < smaller(at + payload[at], end); i++) {
            lane[length++] = payload[i];
        }
        if (payload[at] < 0xFF && at + payload[at] < end) {
            lane[length++] = 0;
        }
    }
    uint8_t *again = malloc(2 * length + 1);
    const bool same = plain_encode(lane, length, again) == end && !memcmp(again, payload, end);
    free(again);
    return same ? (ptrdiff_t)length : -1;
}

/* Through these, each kernel stays a function of its own in the coverage report. */
static volatile const itb_kernels kernels = {KERNEL(cobs_encode), KERNEL(cobs_decode)};

ORACLE void check_decode(const uint8_t *data, size_t size) {
    uint8_t *payload = memcpy(malloc(size), data, size), *lane = malloc(size),
            *expected = malloc(size);
    const ptrdiff_t length = kernels.cobs_decode(payload, size, lane);
    assert(length == plain_decode(data, size, expected));
    assert(length < 0 || !memcmp(lane, expected, length));
    free(payload), free(lane), free(expected);
}

/* The input is a payload, and then a lane whose encoding is one. libFuzzer's copy has no slack. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_decode(data, size);

    const size_t longest = size + 1 + size / 254;
    uint8_t *encoded = malloc(longest), *expected = calloc(longest + 1, 1);
    const size_t length = kernels.cobs_encode(data, size, encoded);
    assert(length == plain_encode(data, size, expected) && !memcmp(encoded, expected, length));
    check_decode(expected, length + 1);
    free(encoded), free(expected);
    return 0;
}
