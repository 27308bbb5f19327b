/* Lists of patterns that select functions, as the runtime's settings and the analyzer's options
 * give them. It makes no OS calls. One thread at a time, since matching leaves marks.
 *
 * A pattern is GLOB, module:GLOB or file:GLOB. In a glob, `*` is any text, `?` is one character,
 * and a backslash makes the next character plain. Brackets are always plain. A name also matches
 * without its template arguments and ABI tags, a JNI entry point also by its name in C, and a path
 * from any of its components on. In a path of Windows, the case of ASCII letters does not matter.
 */
#ifndef CORE_NAMES_PATTERN_H
#define CORE_NAMES_PATTERN_H

#include "core/base/buffer.h"

enum pattern_kind { PATTERN_NAME, PATTERN_MODULE, PATTERN_FILE };

/* All zero is an empty list. */
struct pattern_list {
    struct buffer entries, text;
    size_t count, matched_count;
};

/* The text is as the user wrote it, for messages, and lasts until the list next grows. */
struct pattern {
    enum pattern_kind kind;
    struct span text;
    bool matched;
};

/* An empty field is unknown, and no pattern matches it. */
struct pattern_subject {
    struct span name;   /* demangled, with no parameter list and no compiler suffix */
    struct span module; /* a path */
    struct span file;   /* a path */
    struct span symbol; /* as the linker has it */
};

void pattern_list_deinit(struct pattern_list *list);

/* Adds patterns separated by `;`. False without memory. */
bool pattern_list_add(struct pattern_list *list, struct span patterns);

/* Adds the contents of a pattern file: one a line, in UTF-8 or UTF-16, with `#` for comments. False
 * without memory. */
bool pattern_list_add_file(struct pattern_list *list, struct span contents);

/* Whether any pattern matches. Marks all that do. */
bool pattern_list_match(struct pattern_list *list, const struct pattern_subject *subject);

/* The pattern at a position below list->count. */
struct pattern pattern_list_at(const struct pattern_list *list, size_t index);

bool pattern_list_has_kind(const struct pattern_list *list, enum pattern_kind kind);

enum { PATTERN_BARE_NAME_BYTES = 512 };

/* Drops template arguments and ABI tags. Globs match this form too, so that `Stack::push` finds
 * `Stack<int>::push`. Empty if there are none, or if the rest does not fit. */
struct span pattern_bare_name(struct span name, char room[PATTERN_BARE_NAME_BYTES]);

/* Appends a pattern that matches this name with no wildcard, both in a list and in a file. */
void pattern_escape(struct buffer *out, struct span name);

#endif
