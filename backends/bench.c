/* What the benchmark asks about the build and the clock. */
#include "itb.h"

const char *itb_compiler(void) {
#ifdef __clang__
    return "clang " __clang_version__;
#else
    return "gcc " __VERSION__;
#endif
}

void itb_spin(uint64_t cycles) {
    uint64_t x = cycles;
    for (uint64_t i = 0; i < cycles; i += 16) {
#pragma GCC unroll 16
        for (int step = 0; step < 16; step++) {
            x += i;
            __asm__ volatile("" : "+r"(x)); /* The compiler must make each addition. */
        }
    }
}
