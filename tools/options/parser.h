/* The option parser of both tools. A tool describes its options in tables, and both parsing and
 * --help work from those. The man pages and the shell completion are made from --help. */
#ifndef TOOLS_OPTIONS_PARSER_H
#define TOOLS_OPTIONS_PARSER_H

#include "tools/analysis/request/request.h"

/* A row of a table of options. A row that has neither a name nor views ends the table. */
struct option {
    const char *heading; /* starts a new section of --help; usually NULL */
    const char *name;    /* without the dashes */
    const char *value;   /* what --help calls the option's value, or NULL for a flag */
    const char *help;
    /* Stores the value, or prints why it is wrong. A flag has no such function: it sets the bool
     * that lies `flag_offset` bytes from the request. A tool's own settings are in a struct that
     * begins with the request, so options can reach those too. */
    bool (*set)(struct request *request, const char *value);
    size_t flag_offset;
    /* If this is set, the row stands for one option for each of these views. NULL ends them. */
    const struct view *const *views;
    unsigned shapes;       /* a bit for each shape of view that the option affects, or 0 for all */
    bool is_never_ignored; /* it has an effect even where the format ignores options of this name */
    char letter;
};

enum { MAX_OPTIONS = 64 };

/* Set `request` and `next`, and leave the rest zero. */
struct parser {
    struct request *request;
    char **next;     /* the arguments that are left, followed by NULL */
    bool only_words; /* "--" has been seen */
    struct option
        options[MAX_OPTIONS]; /* each view has a row here, and is the first of its `views` */
    bool is_given[MAX_OPTIONS];
    size_t option_count;
};

/* Makes the parser accept a table's options from now on. */
void parser_add_options(struct parser *parser, const struct option *table);

enum parser_stop {
    PARSER_END,
    PARSER_WORD,    /* an argument that is no option, such as a file's name */
    PARSER_UNKNOWN, /* an option that no table has */
    PARSER_FAILED,  /* an option was wrong, and the error has been printed */
};

/* Applies options until it meets something that the tool has to deal with, and stores that
 * argument. Call it again to go on. */
enum parser_stop parser_run(struct parser *parser, const char **argument);

/* Returns the name of the option that is spelt most like an unknown one, or NULL if none is close.
 */
const char *parser_suggest(const struct parser *parser, const char *argument);

/* Prints the lines of --help for a table's options. */
void print_options(const struct option *table);

#endif
