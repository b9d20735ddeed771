/* The AES kernels of the `avx2` backend, for CPUs with 256-bit VAES. */
#include "common.h"

#ifdef __x86_64__
#include <immintrin.h>

TARGET_BEGIN("avx2,aes,vaes")
#define AES_LANES 2
#include "isa/aes_x86.h"
#include "kernels/aes_chains.h"
#include "kernels/areion.h"
TARGET_END

const itb_kernels itb_avx2_vaes = {AES_KERNELS, AREION_KERNELS};
#else
const itb_kernels itb_avx2_vaes = {0};
#endif
