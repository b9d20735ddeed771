/* Huge pages for buffers that Python has allocated. The advice changes no content. */
#define _DEFAULT_SOURCE
#include "itb.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

void itb_advise_huge_pages(uint8_t *buffer, size_t size) {
    const size_t page = (size_t)1 << 21, lead = -(uintptr_t)buffer % page;
    if (size >= lead + page) {
#ifdef MADV_HUGEPAGE
        madvise(buffer + lead, (size - lead) / page * page, MADV_HUGEPAGE);
#endif
    }
}
