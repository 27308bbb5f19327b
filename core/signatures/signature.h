/* A signature says where the arguments and the result of a function are on x86-64, and how to read
 * each. It comes from DWARF, from a PDB, or from a prototype in C. One thread at a time. */
#ifndef CORE_SIGNATURES_SIGNATURE_H
#define CORE_SIGNATURES_SIGNATURE_H

#include "core/format/values.h"
#include "core/names/pattern.h"
#include "core/objects/dwarf_files.h"

/* Registers have their numbers from DWARF. */
enum {
    REGISTER_RAX = 0,
    REGISTER_RDX = 1,
    REGISTER_RCX = 2,
    REGISTER_RSI = 4,
    REGISTER_RDI = 5,
    REGISTER_R8 = 8,
    REGISTER_R9 = 9,
    REGISTER_XMM0 = 17,
    PLACE_ON_STACK = 32, /* plus the number of words above the return address */
    PLACE_UNKNOWN = UINT16_MAX,
};

enum reading {
    READ_NOTHING,
    READ_NUMBER,
    READ_C_STRING,
    /* The std::string at that address, in each library's layout. */
    READ_GNU_STRING,
    READ_LLVM_STRING,
    READ_MSVC_STRING,
};

enum { MOST_LOADS = 4 };

/* A value starts as the word in its place. Each load adds its offset and reads from there: a whole
 * word, or at last the number. Then a string has `offsets[loads]` added to its address. */
struct value_source {
    uint16_t place;
    uint8_t reading, loads;
    uint8_t bytes; /* of a number, or the most of a C string */
    bool is_plain; /* it is a number that lies in a general register */
    uint32_t offsets[MOST_LOADS + 1];
};

struct signature {
    uint32_t count;
    struct value_source arguments[MOST_PARAMETERS], result;
    struct buffer parameters; /* as in a function_record */
    struct span unknown_item; /* one that the wish names and the function does not have */
    bool is_cut;              /* the function has too many parameters */
};

/* A wish is what follows the `@` after a pattern: nothing, a list such as `size, request->id`, or a
 * prototype such as `int (const char *path, size_t size)`. */
bool wish_is_prototype(struct span wish);

/* Splits PATTERN or PATTERN@WISH, and adds the pattern to the list. Returns what is wrong with
 * either, or NULL. */
const char *value_rule_parse(struct span rule, struct pattern_list *patterns, struct span *wish);

/* Returns NULL if the prototype is sound, and otherwise what is wrong with it. `signature` must be
 * all zero. `wish` is empty or a list. */
const char *signature_of_prototype(struct signature *signature, struct span prototype,
                                   struct span wish, bool is_windows);

/* The prototype of a common function of the C library, or an empty span. */
struct span library_prototype(struct span symbol);

/* How debug information is searched for the functions whose values are wanted. */
struct signature_search {
    /* Whether a function at this offset is wanted. If so, it sets the wish and the symbol. */
    bool (*wants)(void *context, uint64_t offset, struct span *wish, struct span *symbol);
    /* Gets the signature, and takes over its `parameters`. */
    void (*take)(void *context, uint64_t offset, struct signature *signature);
    void *context;
};

void signatures_from_dwarf(struct span image, struct span path, const struct file_mapper *mapper,
                           dwarf_unpacker *unpack, const struct signature_search *search);

/* Returns false without memory. */
bool signatures_from_pdb(struct span file, const struct signature_search *search);

#endif
