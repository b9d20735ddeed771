/* The AES kernels of the `neon` backend, for CPUs with the AES instructions. */
#include "common.h"

#ifdef __aarch64__
#include "isa/aes_arm.h"
#include "kernels/aes_chains.h"
#include "kernels/areion.h"

const itb_kernels itb_neon_aes = {AES_KERNELS, AREION_KERNELS};
#else
const itb_kernels itb_neon_aes = {0};
#endif
