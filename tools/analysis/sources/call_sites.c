/* symbolizer_site, which finds the line of a call from its return address. */
#include <inttypes.h>

#include "core/base/path.h"
#include "tools/analysis/sources/debug_info/source_lines.h"
#include "tools/analysis/sources/symbolizer.h"

static const char *look_up(struct symbolizer *symbolizer, uint32_t module, uint64_t offset)
{
    struct profile *profile = symbolizer->profile;
    struct source_query query = {.offset = offset - 1};
    struct binary binary;
    if (binary_find(&binary, &(struct binary_query){profile, module, symbolizer->paths},
                    NEED_LINES) == BINARY_FOUND) {
        struct buffer scopes = {0};
        struct source_lookup lookup = {&binary, profile, &query, 1, .scopes = &scopes};
        symbolizer->failed |= source_lines_find(&lookup) == SOURCE_NO_MEMORY;
        buffer_deinit(&scopes);
        binary_close(&binary);
    }
    struct buffer text = {0};
    if (query.file && query.line)
        append_format(&text, "%s:%" PRIu32, query.file, query.line);
    else
        append_format(&text, "%s+0x%" PRIx64, path_base_name(profile->modules[module].path),
                      offset);
    return symbolizer_keep(symbolizer, &text);
}

const char *symbolizer_site(struct symbolizer *symbolizer, uint32_t module, uint64_t offset)
{
    if (module == PROFILE_NONE)
        return NULL;
    const uint64_t key[] = {module, offset};
    const char **site =
        (const char **)keyed_table_put(&symbolizer->sites, (struct span){key, sizeof key});
    symbolizer->failed |= !site;
    if (site && !*site)
        *site = look_up(symbolizer, module, offset);
    return site ? *site : NULL;
}
