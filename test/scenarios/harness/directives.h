/* A directive is a line `//: key words` in a scenario's source. It says how to build the program,
 * or what its trace must hold. docs/contributing/testing.md lists the keys. */
#ifndef SCENARIOS_DIRECTIVES_H
#define SCENARIOS_DIRECTIVES_H

#include <stdbool.h>
#include <stddef.h>

struct directive {
    const char *key, *value;
};

struct directives {
    struct directive items[64];
    size_t count;
};

/* Adds every line as a directive. The lines are written without the `//:`. */
void directives_add(struct directives *directives, const char *lines);

/* Adds the lines of `content` that start with `//:`, and returns the remaining lines. */
const char *directives_extract(struct directives *directives, const char *content);

/* The value of the last line with this key, or "". */
const char *directives_value(const struct directives *directives, const char *key);
bool directives_have(const struct directives *directives, const char *key);

#endif
