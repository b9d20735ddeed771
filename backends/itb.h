/* The contract between Python and the C backends. cffi reads this file too, without its
 * preprocessor lines, so it holds nothing but plain declarations.
 *
 * Every kernel is a pure function of buffers that Python owns: no allocation, threads, I/O or
 * mutable globals. Buffers need no alignment and no padding, and must not overlap. Kernels check
 * no length: itbref/backend/native.py does. Whatever the buffers hold, and even if another thread
 * changes them, a kernel stays inside the bounds stated here.
 *
 * A kernel that takes `first` and `count` does that part of the job and touches no other part's
 * output, so that parts can run on different threads. Pointers are always to the whole buffer. */
#ifndef ITB_H
#define ITB_H

#include <stddef.h>
#include <stdint.h>

enum {
    ITB_TILE = 384,    /* hashes computed at a time; a multiple of every kernel's batch */
    ITB_MAX_CALLS = 16 /* groups in a chain */
};

/* One word of each of the hashes of a tile. */
typedef uint64_t itb_row[ITB_TILE];

typedef struct itb_hash itb_hash;

/* Computes entries first to first + count - 1, count <= ITB_TILE, and puts word w of entry
 * first + i in out[w][i] for each w < words. It may write the rest of those rows too, and one
 * more row if `words` is odd. */
typedef void (*itb_hash_kernel)(const itb_hash *hash, uint32_t first, size_t count, size_t words,
                                itb_row *out);

/* reference.chainhash.Counted: ChainHash of one input with a running counter in it. */
struct itb_hash {
    itb_hash_kernel kernel;
    uint32_t words;      /* the primitive's width, in 64-bit words */
    uint32_t calls;      /* groups: 1 to ITB_MAX_CALLS, and 256 bytes at most */
    uint32_t length;     /* of the input: 13, 17, 20, 33, 36, 65 or 68 */
    uint32_t counter_at; /* the offset of LE32(counter) in the input: 0 or 1 */
    uint32_t first;      /* the counter of entry 0 */
    unsigned char key[64];
    unsigned char groups[256];
    unsigned char data[128]; /* the input, with zeros for the counter and after its end */
};

typedef struct {
    size_t start, length; /* in pixels */
} itb_run;

/* reference.pixels.Region, with its payload. Regions with one `noise` pointer share its hashes. */
typedef struct {
    const itb_hash *noise, *data;
    const itb_run *runs; /* inside the container */
    size_t pixels;       /* the sum of the runs' lengths */
    uint8_t *payload;    /* 7 * pixels bytes */
} itb_region;

typedef struct {
    itb_hash_kernel aesitb128, areion256, areion512, blake2b256, blake2b512, blake2s, blake3,
        aescmac, siphash24, chacha20;

    /* Entry i goes to out + 8 * hash->words * i. */
    void (*chain)(const itb_hash *hash, uint8_t *out, size_t first, size_t count);

    /* Counted in blocks: 6 bytes of the frame and 2 of each lane. `first` is a multiple of 4. */
    void (*split)(const uint8_t *frame, const itb_hash *ranks, uint8_t *const *lanes, size_t first,
                  size_t count);
    void (*merge)(uint8_t *const *lanes, const itb_hash *ranks, uint8_t *frame, size_t first,
                  size_t count);

    /* `out` has size + 1 + size / 254 bytes. Returns the encoding's length. */
    size_t (*cobs_encode)(const uint8_t *lane, size_t size, uint8_t *out);
    /* `out` has `size` bytes. Returns the lane's length, or -1 unless the payload begins with
     * an encoder's output and a zero. */
    ptrdiff_t (*cobs_decode)(const uint8_t *payload, size_t size, uint8_t *out);

    /* Counted in the index p, for three regions at once. A region may end before the range. */
    void (*embed)(const itb_region *regions, uint8_t *container, size_t first, size_t count);
    void (*extract)(const itb_region *regions, const uint8_t *container, size_t first,
                    size_t count);

    /* Counted in bytes. `first` is a multiple of 64, and the key has 32 bytes. */
    void (*aes256_ctr)(const uint8_t *key, uint8_t *out, size_t first, size_t count);
    void (*chacha20_stream)(const uint8_t *key, uint8_t *out, size_t first, size_t count);
} itb_kernels;

/* A table for another architecture is all null. itb_avx2_vaes and itb_avx2_pext hold only the
 * kernels of itb_avx2 that they replace. itbref/backend/selection.py lists what each needs. */
extern const itb_kernels itb_portable, itb_avx2, itb_avx2_vaes, itb_avx2_pext, itb_avx512;

/* EAX, EBX, ECX and EDX of CPUID, with subleaf 0; zeros if there is no such leaf. */
void itb_cpuid(uint32_t leaf, uint32_t *registers);

/* XCR0: the register files that the operating system saves; 0 if it does not say. */
uint64_t itb_xcr0(void);

/* Asks the operating system, where it has the notion, to back a buffer with huge pages. */
void itb_advise_huge_pages(uint8_t *buffer, size_t size);

#endif
