/* Every kernel that all backends have. Before this, a backend includes its vector operations, its
 * AES rounds, its bit partition and its unrank. The order of these lines matters. */

#include "words.h"

#include "aes_chains.h"
#include "areion.h"
#include "blake.h"
#include "chacha.h"
#include "chain.h"
#include "cobs.h"
#include "divide.h"
#include "interlock.h"
#include "pixels.h"
#include "siphash.h"

#include "sha256.h"

#include "expand.h"
#include "scan.h"
#include "screen.h"

#define ALL_KERNELS                                                                                \
    {                                                                                              \
        .aesitb128 = aesitb128,                                                                    \
        .areion256 = areion256,                                                                    \
        .areion512 = areion512,                                                                    \
        .blake2b256 = blake2b256,                                                                  \
        .blake2b512 = blake2b512,                                                                  \
        .blake2s = blake2s,                                                                        \
        .blake3 = blake3,                                                                          \
        .aescmac = aescmac,                                                                        \
        .siphash24 = siphash24,                                                                    \
        .chacha20 = chacha20,                                                                      \
        .chain = chain,                                                                            \
        .split = split,                                                                            \
        .merge = merge,                                                                            \
        .cobs_encode = cobs_encode,                                                                \
        .cobs_decode = cobs_decode,                                                                \
        .embed = embed,                                                                            \
        .extract = extract,                                                                        \
        .aes256_ctr = aes256_ctr,                                                                  \
        .chacha20_stream = chacha20_stream,                                                        \
        .scan = scan,                                                                              \
        .screen = screen,                                                                          \
        .expand = expand,                                                                          \
    }
