/* Lists of patterns that select functions, as given in the runtime's settings and the analyzer's
 * options. Matching marks the patterns that matched, so only one thread at a time may use a list.
 *
 * A pattern is GLOB, module:GLOB or file:GLOB. In a glob, `*` matches any text and `?` one
 * character, and a backslash takes the special meaning from the next character. Brackets have no
 * special meaning. A name also matches without its template arguments and ABI tags, and a JNI entry
 * point also matches by its name in C. A path matches from any of its components on. In a Windows
 * path, the case of ASCII letters does not matter. */
#ifndef CORE_NAMES_PATTERN_H
#define CORE_NAMES_PATTERN_H

#include "core/base/buffer.h"

enum pattern_kind { PATTERN_NAME, PATTERN_MODULE, PATTERN_FILE };

/* All zero is an empty list. */
struct pattern_list {
    struct buffer entries, text;
    size_t count, matched_count;
};

/* One pattern, for use in messages. Its text is as the user wrote it, and stays valid until more
 * patterns are added to the list. */
struct pattern {
    enum pattern_kind kind;
    struct span text;
    bool matched;
};

/* The function that patterns are matched against. An empty field is unknown, and matches no
 * pattern. */
struct pattern_subject {
    struct span name;   /* demangled, with no parameter list and no compiler suffix */
    struct span module; /* a path */
    struct span file;   /* a path */
    struct span symbol; /* as the linker has it */
};

void pattern_list_deinit(struct pattern_list *list);

/* Adds patterns that are separated by `;`. Returns false without memory. */
bool pattern_list_add(struct pattern_list *list, struct span patterns);

/* Adds the contents of a pattern file, which has one pattern a line, is in UTF-8 or UTF-16, and
 * starts comments with `#`. Returns false without memory. */
bool pattern_list_add_file(struct pattern_list *list, struct span contents);

/* Tells whether any pattern matches, and marks all that do. */
bool pattern_list_match(struct pattern_list *list, const struct pattern_subject *subject);

/* Returns the pattern at an index below list->count. */
struct pattern pattern_list_at(const struct pattern_list *list, size_t index);

bool pattern_list_has_kind(const struct pattern_list *list, enum pattern_kind kind);

enum { PATTERN_BARE_NAME_BYTES = 512 };

/* Returns the name without template arguments and ABI tags. Globs match this form too, so that
 * `Stack::push` finds `Stack<int>::push`. The result is empty if there was nothing to drop, or if
 * it does not fit in `room`. */
struct span pattern_bare_name(struct span name, char room[PATTERN_BARE_NAME_BYTES]);

/* Appends a pattern that matches exactly this name. It can be used both in a list and in a file. */
void pattern_escape(struct buffer *out, struct span name);

#endif
