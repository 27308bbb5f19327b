/* What the three sources of signatures have in common: a description of types, and the rules by
 * which arguments are passed. Only core/signatures/ includes this. */
#ifndef CORE_SIGNATURES_TYPES_H
#define CORE_SIGNATURES_TYPES_H

#include "core/signatures/signature.h"

enum type_class {
    CLASS_UNKNOWN,
    CLASS_VOID,
    CLASS_SIGNED,
    CLASS_UNSIGNED,
    CLASS_BOOLEAN,
    CLASS_FLOAT,
    CLASS_POINTER,
    CLASS_REFERENCE,
    CLASS_ARRAY,
    CLASS_RECORD,
};

/* A type, without its typedefs and qualifiers. Each source has its own ids. */
struct type {
    enum type_class class;
    uint64_t id, bytes;
    uint64_t target; /* what it points to, or its items */
    bool is_char, is_enum;
    enum reading string; /* of a record that is a std::string */
    uint32_t string_offset;
};

/* How a record is passed by value. In registers, it takes so many of each kind. */
struct passing {
    enum { PASSED_SOMEHOW, PASSED_PLAINLY, PASSED_BY_ADDRESS } way;
    unsigned integers, floats;
};

struct type_reader {
    struct type (*describe)(void *context, uint64_t id);
    struct passing (*passing)(void *context, const struct type *record);
    bool (*find_member)(void *context, const struct type *record, struct span name,
                        uint64_t *offset, uint64_t *id);
    void (*put_enumerators)(void *context, const struct type *type, struct buffer *out);
    void *context;
};

struct formal {
    struct span name; /* may be empty */
    uint64_t type;
    bool is_removed; /* the optimiser has left no value */
    uint16_t place;  /* as the debug information has it, or PLACE_UNKNOWN */
};

enum { MOST_FORMALS = 64 };

struct declaration {
    struct formal formals[MOST_FORMALS];
    size_t count;
    uint64_t result;
    bool is_windows;
    bool returns_by_address; /* any record, however small */
    bool returns_after_this; /* the address for a record that is returned is the second argument */
    /* The optimiser may have changed how the arguments are passed, or dropped the result. */
    bool has_moved_arguments, has_lost_result;
};

/* `signature` must be all zero. */
void signature_make(struct signature *signature, const struct declaration *declaration,
                    const struct type_reader *types, struct span wish);

/* Takes the text up to the next separator, or the end, and returns it without spaces around it. */
struct span take_item(struct cursor *list, char separator);

#endif
