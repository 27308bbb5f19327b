/* Lets Criterion start under ThreadSanitizer. Its sandbox maps an arena at 2^45 + rand_r() * 2^24,
 * nearly always inside the sanitizer's shadow, and gives up after a few tries. This rand_r, linked
 * into that build alone, keeps the arena in the range that the sanitizer leaves to programs. */
#include <stdlib.h>

enum {
    FIRST_STEP = (0x560000000000 - 0x200000000000) >> 24,
    STEPS = (0x568000000000 - 0x560000000000) >> 24,
};

int rand_r(unsigned *seed)
{
    return FIRST_STEP + (int)(++*seed % STEPS);
}
