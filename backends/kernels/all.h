/* Every kernel that all backends have. Before this, a backend includes its vector operations, its
 * AES rounds, its bit partition and its unrank. The order of these lines matters. */

#include "runs.h"
#include "words.h"
#include "keystream.h"

#include "aes_chains.h"
#include "areion.h"
#include "blake.h"
#include "chacha.h"
#include "chain.h"
#include "cobs.h"
#include "divide.h"
#include "interlock.h"
#include "interlock_wide.h"
#include "pixels.h"
#include "siphash.h"

#include "sha256.h"

#include "expand.h"
#include "scan.h"
#include "screen.h"

#define ALL_KERNELS                                                                                \
    {AES_KERNELS,          AREION_KERNELS,      BLAKE_KERNELS,                                     \
     CHACHA_KERNELS,       KERNEL(siphash24),   KERNEL(siphash24_stream),                          \
     KERNEL(chain),        KERNEL(interlock24), KERNEL(interlock48),                               \
     KERNEL(interlock168), KERNEL(cobs_encode), KERNEL(cobs_decode),                               \
     KERNEL(embed),        KERNEL(extract),     KERNEL(xor_keystream),                             \
     KERNEL(scan),         KERNEL(screen),      KERNEL(expand)}
