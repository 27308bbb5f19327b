#include "tools/analysis/sources/debug_info/md5.h"

#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 64, LENGTH_BYTES = 8, STEPS = 64, STEPS_PER_ROUND = 16 };

struct md5 {
    uint32_t state[4];
    uint32_t sines[STEPS];
};

static void add_block(struct md5 *md5, const uint8_t *block)
{
    static const unsigned SHIFTS[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = md5->state[0], b = md5->state[1], c = md5->state[2], d = md5->state[3];
    for (size_t step = 0; step < STEPS; step++) {
        size_t round = step / STEPS_PER_ROUND;
        uint32_t mixes[] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
        size_t words[] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
        struct cursor word = cursor_over((struct span){block + words[round] % 16 * 4, 4});
        uint32_t sum = a + mixes[round] + md5->sines[step] + (uint32_t)cursor_fixed(&word, 4);
        unsigned shift = SHIFTS[round][step % 4];
        a = d;
        d = c;
        c = b;
        b += sum << shift | sum >> (32 - shift);
    }
    md5->state[0] += a;
    md5->state[1] += b;
    md5->state[2] += c;
    md5->state[3] += d;
}

void md5_of(struct span text, uint8_t digest[MD5_BYTES])
{
    struct md5 md5 = {.state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}};
    for (int step = 0; step < STEPS; step++)
        md5.sines[step] = (uint32_t)ldexp(fabs(sin(step + 1)), 32);

    const uint8_t *bytes = text.data;
    size_t rest = text.bytes % BLOCK_BYTES, whole = text.bytes - rest;
    for (size_t at = 0; at < whole; at += BLOCK_BYTES)
        add_block(&md5, bytes + at);

    uint8_t tail[2 * BLOCK_BYTES] = {0};
    if (rest)
        memcpy(tail, bytes + whole, rest);
    tail[rest] = 0x80;
    size_t tail_bytes = rest < BLOCK_BYTES - LENGTH_BYTES ? BLOCK_BYTES : sizeof tail;
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        tail[tail_bytes - LENGTH_BYTES + i] = (uint8_t)((uint64_t)text.bytes * 8 >> 8 * i);
    for (size_t at = 0; at < tail_bytes; at += BLOCK_BYTES)
        add_block(&md5, tail + at);

    for (size_t i = 0; i < MD5_BYTES; i++)
        digest[i] = (uint8_t)(md5.state[i / 4] >> i % 4 * 8);
}
