#include "tools/analysis/sources/debug_info/linux/dwarf_scopes.h"

#include <dwarf.h>

#include "core/names/function_name.h"
#include "tools/analysis/base/append.h"

/* Entries that nest or refer to each other further than this are damaged. */
enum { MOST_LEVELS = 1024, MOST_REFERENCES = 8 };

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t line_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &line) == 0 ? (uint32_t)line
                                                                                    : 0;
}

static const char *file_of(struct lookup *lookup, Dwarf_Die *die, unsigned name)
{
    Dwarf_Die unit;
    const char *file = dwarf_file_named_by(die, name, &unit);
    return file ? lookup_keep_path(lookup, &unit, file) : NULL;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_REFERENCES && (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
                                            dwarf_attr(&die, DW_AT_specification, &attribute));
         i++)
        dwarf_formref_die(&attribute, &die);
    return die;
}

/* Moves to the child that is `inner` or holds it. An entry does not know its parent, but entries
 * lie in the order of the tree. */
static bool descend(Dwarf_Die *outer, const Dwarf_Die *inner)
{
    Dwarf_Die next;
    if (dwarf_child(outer, outer) != 0)
        return false;
    while (dwarf_siblingof(outer, &next) == 0 && next.addr <= inner->addr)
        *outer = next;
    return true;
}

/* GCC gives no symbol for a C++ function that is local to its unit, such as a lambda. */
static void put_qualified_name(Dwarf_Die *function, struct buffer *out)
{
    Dwarf_Die inner = declaration_of(*function), outer;
    const char *name = text_of(function, DW_AT_name);
    bool has_scopes = dwarf_diecu(&inner, &outer, NULL, NULL) != NULL;
    while (has_scopes && descend(&outer, &inner) && outer.addr < inner.addr) {
        const char *part = text_of(&outer, DW_AT_name),
                   *symbol = text_of(&outer, DW_AT_linkage_name);
        int tag = dwarf_tag(&outer);
        if (tag == DW_TAG_lexical_block)
            continue;
        if (tag == DW_TAG_subprogram && symbol) {
            out->bytes = 0;
            function_name(span_of_text(symbol), out);
        } else {
            append(out, part                      ? part
                        : tag == DW_TAG_namespace ? "(anonymous namespace)"
                                                  : "{unnamed type}");
        }
        append(out, "::");
    }
    append(out, name ? name : "(unnamed function)");
}

static const char *keep_name(struct lookup *lookup, Dwarf_Die *function, bool is_cxx)
{
    struct buffer name = {0};
    const char *symbol = text_of(function, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_of(function, DW_AT_MIPS_linkage_name);
    if (!symbol && !is_cxx)
        symbol = text_of(function, DW_AT_name);
    if (!symbol)
        put_qualified_name(function, &name);
    const char *kept =
        profile_keep_text(lookup->profile, symbol ? span_of_text(symbol) : buffer_span(&name));
    lookup->failed |= !kept || name.failed;
    buffer_deinit(&name);
    return kept;
}

/* Returns the new scope, or 0 if the entry holds no query. */
static uint32_t add_scope(struct lookup *lookup, Dwarf_Die *die, uint32_t caller, bool is_cxx)
{
    struct covered walk = {.lookup = lookup, .die = die};
    struct source_query *query = covered_next(&walk);
    if (!query)
        return 0;
    struct source_scope scope = {
        .caller = caller,
        .name = keep_name(lookup, die, is_cxx),
        .file = file_of(lookup, die, DW_AT_decl_file),
        .call_file = file_of(lookup, die, DW_AT_call_file),
        .line = line_of(die, DW_AT_decl_line),
        .call_line = line_of(die, DW_AT_call_line),
    };
    buffer_put(lookup->scopes, &scope, sizeof scope);
    lookup->failed |= lookup->scopes->failed;
    uint32_t id = lookup->failed ? 0 : (uint32_t)(lookup->scopes->bytes / sizeof scope);
    for (; query; query = covered_next(&walk))
        query->scope = id;
    return id;
}

/* A function that holds no query may still have one nested in it that does. */
static void visit_children(struct lookup *lookup, Dwarf_Die *parent, uint32_t scope, int level,
                           bool is_cxx)
{
    Dwarf_Die die;
    if (level == MOST_LEVELS || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        uint32_t inner = scope;
        if (tag == DW_TAG_subprogram)
            inner = add_scope(lookup, &die, 0, is_cxx);
        else if (tag == DW_TAG_inlined_subroutine)
            inner = scope ? add_scope(lookup, &die, scope, is_cxx) : 0;
        if (inner || tag != DW_TAG_inlined_subroutine)
            visit_children(lookup, &die, inner, level + 1, is_cxx);
    } while (dwarf_siblingof(&die, &die) == 0);
}

void dwarf_scopes_find(struct lookup *lookup, Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    visit_children(lookup, unit, 0, 0,
                   language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
                       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14);
}
