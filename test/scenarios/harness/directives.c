/* Parses directives. An unknown key fails the test, because a typo must not turn a check off. */
#include "directives.h"

#include "scratch.h"

#include <string.h>

#define MARK "//: "

static const char *const keys[] = {
    "flags",
    "program-flags",
    "libraries",
    "plugins",
    "link",
    "before",
    "environment",
    "status",
    "delete-binaries",
    "path",
    "other-paths-allowed",
    "never",
    "calls",
    "only",
    "range",
    "ended",
    "traces",
};

static void add_line(struct directives *directives, const char *line)
{
    size_t key_length = strcspn(line, " ");
    const char *key = text("%.*s", (int)key_length, line);
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        known |= strcmp(keys[i], key) == 0;
    require(known, "unknown directive: %s", line);
    require(directives->count < COUNT_OF(directives->items), "too many directives");
    const char *value = line + key_length + strspn(line + key_length, " ");
    directives->items[directives->count++] = (struct directive){key, value};
}

void directives_add(struct directives *directives, const char *lines)
{
    for (char **line = text_split(lines, "\n"); *line; line++)
        add_line(directives, *line);
}

const char *directives_extract(struct directives *directives, const char *content)
{
    const char *others = "";
    for (char **line = text_split(content, "\n"); *line; line++) {
        if (strncmp(*line, MARK, strlen(MARK)) == 0)
            add_line(directives, *line + strlen(MARK));
        else
            others = text("%s%s\n", others, *line);
    }
    return others;
}

static const struct directive *find_last(const struct directives *directives, const char *key)
{
    for (size_t i = directives->count; i-- > 0;)
        if (strcmp(directives->items[i].key, key) == 0)
            return &directives->items[i];
    return NULL;
}

const char *directives_value(const struct directives *directives, const char *key)
{
    const struct directive *found = find_last(directives, key);
    return found ? found->value : "";
}

bool directives_have(const struct directives *directives, const char *key)
{
    return find_last(directives, key) != NULL;
}
