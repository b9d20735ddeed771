/* Raw answers from the CPU. itbref/backend/cpu.py interprets them. */
#include "itb.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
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
