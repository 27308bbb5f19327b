#include "tools/analysis/sources/linker_maps/map_fit.h"

#include "core/base/path.h"
#include "core/objects/elf.h"

enum {
    END_BRANCH_BYTES = 4,
    SHORTEST_STORE_BYTES = 4,

    PE_STAMPED_ID_BYTES = 12, /* the size of a build id that starts with the time stamp */
    PE_TIMESTAMP_AT = 8,
    PE_FILE_ALIGNMENT = 512, /* GNU ld's map rounds the sizes of sections up to this */
    PE_PAGE_BYTES = 4096,    /* C++Builder's modules round them up to this, and its maps do not */
    MSVC_FUNCTION_ALIGNMENT = 16,
};

/* Finds the most common lead and the shortest. A hook that gets no address from the compiler
 * records the end of its call instruction, or 5 bytes before that. The call has 5 or 6 bytes and
 * may follow an endbr64, which leaves only a few possible leads. */
static struct map_fit find_leads(const struct map *map, const struct profile *profile,
                                 uint32_t module, struct map_fit fit)
{
    static const uint8_t LEADS[] = {0, 1, 4, 5, 6, 9, 10};
    size_t counts[MAP_ENTRY_BYTES] = {0};
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        struct symbol found;
        if (function->module == module &&
            symbol_table_at(&map->functions, function->offset, &found, NULL) &&
            function->offset - found.offset < MAP_ENTRY_BYTES)
            counts[function->offset - found.offset]++;
    }
    for (size_t i = 0; i < sizeof LEADS; i++) {
        if (counts[LEADS[i]] > counts[fit.lead_bytes])
            fit.lead_bytes = LEADS[i];
        if (counts[LEADS[i]] && !counts[fit.least_lead_bytes])
            fit.least_lead_bytes = LEADS[i];
    }
    return fit;
}

static bool has_size(const struct symbol *function)
{
    return function->bytes != MAP_ENTRY_BYTES;
}

/* Tells whether a hook at this distance from a function's start is that function's entry hook. If
 * the map leaves functions out, only the shortest lead is trusted. A longer one, however common,
 * may really be the start of a function that is not listed. */
static bool is_entry(const struct map *map, const struct map_fit *fit,
                     const struct symbol *function, uint64_t distance)
{
    bool is_inside = map->lists_all || has_size(function);
    uint64_t lead = is_inside ? fit->lead_bytes : fit->least_lead_bytes;
    if (distance == 0 || distance == lead || distance + END_BRANCH_BYTES == lead)
        return true;
    if (!map->is_of_windows)
        return distance == lead + END_BRANCH_BYTES && is_inside;
    /* MSVC calls _penter after it has stored the arguments, so the distance varies. The trace has
     * the address of that call only for a function without unwind data. */
    return map->lists_all && distance >= SHORTEST_STORE_BYTES && distance < MAP_ENTRY_BYTES &&
           distance % MSVC_FUNCTION_ALIGNMENT;
}

bool map_fit_find(const struct map *map, const struct map_fit *fit, uint64_t offset,
                  struct symbol *function, struct buffer *aliases)
{
    return symbol_table_at(&map->functions, offset, function, aliases) &&
           is_entry(map, fit, function, offset - function->offset);
}

/* The map has no function at `offset`. This tells whether that may be a function that the map just
 * leaves out. */
static bool can_be_unlisted(const struct map *map, uint64_t offset)
{
    struct symbol around;
    return !map->lists_all && offset >= map->code_start && offset < map->code_end &&
           !(symbol_table_at(&map->functions, offset, &around, NULL) && has_size(&around));
}

/* Old versions of Delphi call their code section CODE. */
struct map_build map_build_of_pe(const struct pe *pe)
{
    struct map_build build = {.timestamp = span_fixed(pe->header, PE_TIMESTAMP_AT, 4)};
    struct pe_section section;
    for (size_t i = 0; pe_section(pe, i, &section); i++)
        if (span_equal(section.name, span_of_text(".text")) ||
            span_equal(section.name, span_of_text("CODE")))
            build = (struct map_build){build.timestamp, section.offset, section.bytes};
    return build;
}

struct map_build map_build_read(const struct binary_query *query)
{
    const struct profile_module *module = &query->profile->modules[query->module];
    struct map_build build = {0};
    if (module->build_id.bytes == PE_STAMPED_ID_BYTES)
        build.timestamp = span_fixed(module->build_id, 0, 4);
    struct binary binary;
    if (binary_find(&binary, query, NEED_CODE) != BINARY_FOUND)
        return build;
    struct pe pe = pe_of(binary.image, false);
    build = map_build_of_pe(&pe);
    struct elf_section text;
    if (elf_find_section(binary.image, ".text", &text))
        build = (struct map_build){0, text.address, text.bytes.bytes};
    binary_close(&binary);
    return build;
}

static bool rounds_to(uint64_t bytes, uint64_t alignment, uint64_t rounded)
{
    return ((bytes + alignment - 1) & -alignment) == rounded;
}

struct map_fit map_fit_to_build(const struct map *map, struct map_build build)
{
    bool has_stamps = map->timestamp && build.timestamp;
    bool has_sizes = map->text_bytes && build.text_bytes;
    bool is_same_size = map->text_start == build.text_start && map->text_bytes == build.text_bytes;
    bool is_rounded =
        map->is_of_windows && (rounds_to(build.text_bytes, PE_FILE_ALIGNMENT, map->text_bytes) ||
                               rounds_to(map->text_bytes, PE_PAGE_BYTES, build.text_bytes));
    if (has_stamps && map->timestamp != build.timestamp)
        return (struct map_fit){.doubt = "its timestamp is that of another link"};
    if (!has_stamps && has_sizes && !is_same_size && !is_rounded)
        return (struct map_fit){.doubt = "its code has another size"};
    return (struct map_fit){.is_confirmed = has_stamps || (has_sizes && is_same_size)};
}

struct map_fit map_fit_judge(const struct map *map, const struct profile *profile, uint32_t module,
                             struct map_build build, bool is_named)
{
    if (map->is_of_windows != path_is_of_windows(span_of_text(profile->modules[module].path)))
        return (struct map_fit){.refusal = "it is of another system"};
    struct map_fit fit = find_leads(map, profile, module, map_fit_to_build(map, build));

    size_t count = 0, misplaced = 0;
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        struct symbol found;
        if (function->module != module)
            continue;
        count++;
        if (map_fit_find(map, &fit, function->offset, &found, NULL))
            fit.found++;
        else
            misplaced += !can_be_unlisted(map, function->offset);
    }

    /* Even in another build, some functions lie at the start of one in the map by chance, so a few
     * matches prove nothing. */
    bool is_known = is_named || fit.is_confirmed;
    if (fit.doubt && (fit.found < count || !is_named))
        fit.refusal = fit.doubt;
    else if (misplaced > (is_known ? count / 10 : 0) || (!is_known && 2 * fit.found < count))
        fit.refusal = "the traced functions are not where it has them";
    else if (misplaced && !fit.is_confirmed)
        fit.doubt = "some traced functions are not where it has them";
    return fit;
}
