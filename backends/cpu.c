/* Raw answers from the CPU. itbref/backend/cpu.py interprets them. */
#include "itb.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

void itb_cpuid(uint32_t leaf, uint32_t *registers) {
    memset(registers, 0, 4 * sizeof *registers);
#ifdef __x86_64__
    __get_cpuid_count(leaf, 0, &registers[0], &registers[1], &registers[2], &registers[3]);
#else
    (void)leaf;
#endif
}

uint64_t itb_xcr0(void) {
    uint32_t low = 0, high = 0;
#ifdef __x86_64__
    uint32_t registers[4];
    itb_cpuid(1, registers);
    if (registers[2] & bit_OSXSAVE) { /* XGETBV faults without it. */
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    }
#endif
    return (uint64_t)high << 32 | low;
}

uint64_t itb_hwcap(void) {
#if !defined(__aarch64__)
    return 0;
#elif defined(__linux__)
    return getauxval(AT_HWCAP);
#elif defined(__APPLE__)
    return 1 << 1 | 1 << 3 | 1 << 6; /* All Apple silicon has NEON, AES and SHA-2. */
#else
    return 1 << 1; /* The ABI promises NEON, and no more. */
#endif
}
