#include <criterion/criterion.h>
#include <stdio.h>

#include "core/base/array.h"
#include "tools/analysis/sources/debug_info/md5.h"

/* The digests are those of Python's hashlib, at the lengths where the padding changes. */
Test(symbols_md5, digests)
{
    const struct {
        size_t bytes;
        const char *digest;
    } examples[] = {
        {0, "d41d8cd98f00b204e9800998ecf8427e"},  {1, "93b885adfe0da089cdf634904fd59f71"},
        {55, "8d24280288a696559fd8d5aa1b6d8c6e"}, {56, "ef2c72b7254c92459e498eddd4ace573"},
        {63, "c4c8c6d513f4e1604eb18508a1769364"}, {64, "a2fcb39a253b9b785b1f97518fa37683"},
        {65, "e49fe82d0bb12967a196c85de313e446"}, {1000, "de809ff794e91b68f9e91a2b7030bcb0"},
    };
    uint8_t text[1000];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (uint8_t)(i * 7);
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        uint8_t digest[MD5_BYTES];
        char digits[2 * MD5_BYTES + 1];
        md5_of((struct span){text, examples[i].bytes}, digest);
        for (size_t byte = 0; byte < MD5_BYTES; byte++)
            snprintf(digits + 2 * byte, 3, "%02x", digest[byte]);
        cr_expect_str_eq(digits, examples[i].digest, "of %zu bytes", examples[i].bytes);
    }
}
