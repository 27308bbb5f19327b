#include "tools/options/parser.h"

#include <assert.h>

#include "tools/console/messages.h"
#include "tools/options/spelling.h"

enum { HELP_COLUMN = 24 };

static void add_option(struct parser *parser, struct option option)
{
    assert(parser->option_count < MAX_OPTIONS);
    parser->options[parser->option_count++] = option;
}

void parser_add_options(struct parser *parser, const struct option *table)
{
    for (const struct option *row = table; row->name || row->views; row++) {
        if (!row->views)
            add_option(parser, *row);
        for (const struct view *const *view = row->views; view && *view; view++)
            add_option(parser, (struct option){.heading = view == row->views ? row->heading : NULL,
                                               .name = (*view)->name,
                                               .value = (*view)->value,
                                               .help = (*view)->help,
                                               .views = view});
    }
}

static bool set_view(struct request *request, const struct view *view, const char *value)
{
    if (request->view && request->view->by_path && view->lists_paths)
        return (request->view = request->view->by_path) != NULL;
    if (request->view && request->view->lists_paths && view->by_path)
        return (request->view = view->by_path) != NULL;
    if (request->view && request->view != view)
        return print_error("--%s and --%s are both views; choose one", request->view->name,
                           view->name);
    if (request->view && view->value)
        return print_error("--%s is given twice, and takes one %s", view->name, view->value);
    request->view = view;
    request->selection.argument = value;
    return true;
}

/* `value` is the one that came in the same argument, as in --top=3 or -oFILE, or else NULL. */
static bool apply(struct parser *parser, const struct option *option, const char *value)
{
    const char *name = option->name;
    if (value && !option->value)
        return print_error("--%s takes no value", name);
    if (!value && option->value) {
        if (!*parser->next || strncmp(*parser->next, "--", 2) == 0)
            return print_error("--%s needs a value: --%s %s", name, name, option->value);
        value = *parser->next++;
    }
    parser->is_given[option - parser->options] = true;
    if (option->views)
        return set_view(parser->request, *option->views, value);
    if (option->set)
        return option->set(parser->request, value);
    *((bool *)parser->request + option->flag_offset) = true;
    return true;
}

/* Returns NULL if the argument names no option. */
static const struct option *find_option(const struct parser *parser, const char *argument,
                                        const char **value)
{
    bool is_long = argument[1] == '-';
    const char *rest = argument + 2;
    struct span name = {rest, strcspn(rest, "=")};
    if (is_long)
        *value = rest[name.bytes] ? rest + name.bytes + 1 : NULL;
    else
        *value = rest[0] ? rest : NULL;
    for (size_t i = 0; i < parser->option_count; i++) {
        const struct option *option = &parser->options[i];
        if (is_long ? span_equal(name, span_of_text(option->name))
                    : option->letter == argument[1] && (option->value || !*value))
            return option;
    }
    return NULL;
}

enum parser_stop parser_run(struct parser *parser, const char **argument)
{
    while (*parser->next) {
        const char *text = *argument = *parser->next++, *value;
        if (parser->only_words || text[0] != '-' || !text[1])
            return PARSER_WORD;
        if (strcmp(text, "--") == 0) {
            parser->only_words = true;
            continue;
        }
        const struct option *option = find_option(parser, text, &value);
        if (!option)
            return PARSER_UNKNOWN;
        if (!apply(parser, option, value))
            return PARSER_FAILED;
    }
    return PARSER_END;
}

const char *parser_suggest(const struct parser *parser, const char *argument)
{
    const char *name = argument + strspn(argument, "-");
    struct guess guess = {.typed = {name, strcspn(name, "=")}};
    for (size_t i = 0; i < parser->option_count; i++)
        guess_consider(&guess, parser->options[i].name);
    return guess.word;
}

static void print_option(const struct option *option)
{
    if (option->heading)
        printf("\n%s:\n", option->heading);
    int columns = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    columns += printf("--%s %s", option->name, option->value ? option->value : "");
    for (const char *line = option->help; *line; columns = 0) {
        size_t bytes = strcspn(line, "\n");
        printf("%*s%.*s\n", HELP_COLUMN - columns, "", (int)bytes, line);
        line += bytes + (line[bytes] != '\0');
    }
}

void print_options(const struct option *table)
{
    struct parser parser = {0};
    parser_add_options(&parser, table);
    for (size_t i = 0; i < parser.option_count; i++)
        print_option(&parser.options[i]);
}
