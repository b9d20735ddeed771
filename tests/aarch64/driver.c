/* Calls any function of this program for guest.py, with which it shares the file named first.
 *
 * It writes where it has mapped that file. Then it reads requests, each an address and eight
 * arguments, and writes each result. AArch64 passes that many integers or pointers in registers,
 * so a function that takes fewer never sees the rest. */
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef uint64_t word;
typedef word (*function)(word, word, word, word, word, word, word, word);

/* The symbol `memcpy` is only the code that chooses one for the CPU. */
void copy(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

int main(int argc, char **argv) {
    const int file = argc == 2 ? open(argv[1], O_RDWR) : -1;
    void *shared = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED) {
        return 1;
    }

    word reply = (word)shared, r[9];
    while (write(1, &reply, sizeof reply) == sizeof reply && read(0, r, sizeof r) == sizeof r) {
        reply = ((function)r[0])(r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8]);
    }
    return 0;
}
