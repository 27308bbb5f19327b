/* An option that shapes a report is the analyzer's, and goes on to the analyzer's parser. */
#include "tools/ctl/arguments.h"

#include <stdlib.h>
#include <strings.h>

#include "core/base/path.h"
#include "tools/analyze/arguments.h"
#include "tools/analyze/messages.h"
#include "tools/analyze/spelling.h"
#include "tools/ctl/options.h"
#include "tools/ctl/process/waiting.h"
#include "tools/platform/system.h"

enum {
    DEFAULT_RATE = 1000,
    DEFAULT_TIMEOUT_S = 30,
    ADDED_ARGUMENTS = 8,
    LONGEST_NAME_BYTES = 32,
};

struct parser {
    struct call *call;
    char **next;   /* ends with NULL */
    char **passed; /* for the analyzer's parser */
    int passed_count;
    bool has_format;
    bool samples_running; /* that is the sampler's business, whatever the format */
};

static void pass_on(struct parser *parser, const char *argument)
{
    parser->passed[parser->passed_count++] = (char *)argument;
}

static bool check_format(const struct command *command, const char *name)
{
    for (const struct format *const *format = FORMATS; *format; format++)
        if ((*format)->is_export && command != &COMMAND_SAMPLE &&
            strcasecmp(name, (*format)->name) == 0)
            return print_error("%s has no --format %s", command->name, (*format)->name);
    return true;
}

/* `value` is one that came in the same argument, or NULL. */
static bool apply(struct parser *parser, const struct option *option, const char *argument,
                  const char *value)
{
    bool takes_next = option->value && !value;
    if (takes_next && (!*parser->next || strncmp(*parser->next, "--", 2) == 0))
        return print_error("--%s needs a value: --%s %s", option->name, option->name,
                           option->value);
    if (option->set)
        return option->set(&parser->call->report, value ? value : *parser->next++);
    const struct command *command = parser->call->command;
    if (command == &COMMAND_SAMPLE && !value && strcmp(option->name, "running") == 0) {
        parser->samples_running = true;
        return true;
    }
    if (strcmp(option->name, "format") == 0) {
        parser->has_format = true;
        if (!check_format(command, value ? value : *parser->next))
            return false;
    }
    pass_on(parser, argument);
    if (takes_next)
        pass_on(parser, *parser->next++);
    return true;
}

static bool parse_option(struct parser *parser, const char *argument)
{
    const struct command *command = parser->call->command;
    if (!command)
        return print_error("a command comes before '%s'; --help lists them", argument);
    const char *name = argument + strspn(argument, "-"), *equals = strchr(argument, '=');
    struct guess guess = {.typed = {name, strcspn(name, "=")}};
    struct option option;
    for (const char *list = command->options; next_option(&list, &option);) {
        if (name == argument + 2 && span_equal(guess.typed, span_of_text(option.name)))
            return apply(parser, &option, argument, equals ? equals + 1 : NULL);
        if (option.letter == argument[1])
            return apply(parser, &option, argument, argument[2] ? argument + 2 : NULL);
        guess_consider(&guess, option.name);
    }
    int bytes = (int)strcspn(argument, "=");
    if (guess.word)
        return print_error("%s has no option '%.*s'; did you mean '--%s'?", command->name, bytes,
                           argument, guess.word);
    return print_error("%s has no option '%.*s'; `" CTL_NAME " %s --help` lists them",
                       command->name, bytes, argument, command->name);
}

static bool parse_command(struct call *call, const char *word)
{
    struct guess guess = {.typed = span_of_text(word)};
    for (const struct command *const *command = COMMANDS; *command; command++) {
        if (strcmp(word, (*command)->name) == 0)
            call->command = *command;
        guess_consider(&guess, (*command)->name);
    }
    if (!call->command && guess.word)
        return print_error("unknown command '%s'; did you mean '%s'?", word, guess.word);
    return call->command || print_error("unknown command '%s'; --help lists them", word);
}

static bool parse_word(struct call *call, const char *word)
{
    if (!call->command)
        return parse_command(call, word);
    if (!call->command->has_target || call->target_name)
        return print_error("%s takes %s process, so '%s' is one too many", call->command->name,
                           call->command->has_target ? "one" : "no", word);
    system_tidy_path((char *)word);
    call->target_name = word;
    return true;
}

static bool parse(struct parser *parser)
{
    struct call *call = parser->call;
    bool ok = true;
    for (bool only_words = false; ok && *parser->next;) {
        const char *argument = *parser->next++;
        if (only_words || argument[0] != '-' || !argument[1])
            ok = parse_word(call, argument);
        else if (strcmp(argument, "--") == 0)
            only_words = true;
        else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
            call->help = true;
        else if (strcmp(argument, "--version") == 0)
            call->version = true;
        else
            ok = parse_option(parser, argument);
    }
    return ok;
}

static bool parse_report_options(struct parser *parser)
{
    struct call *call = parser->call;
    const struct command *command = call->command;
    char view_option[LONGEST_NAME_BYTES];
    if (command->view) {
        snprintf(view_option, sizeof view_option, "--%s", command->view->name);
        pass_on(parser, view_option);
    }
    bool writes_report = call->output_path && command != &COMMAND_SNAPSHOT;
    if (writes_report) {
        pass_on(parser, "--output");
        pass_on(parser, call->output_path);
    }
    const struct format *named =
        call->output_path ? format_of_file(path_base_name(call->output_path)) : NULL;
    if (!writes_report && named && named != &FORMAT_SUMMARY)
        return print_error("a snapshot is a trace, not %s; write it with -o FILE.trc, and give "
                           "that to trace-analyze",
                           named->name);
    if (writes_report && !parser->has_format && !named)
        pass_on(parser, "--format=summary");
    if (!request_init(&call->report, parser->passed_count, parser->passed))
        return false;
    call->report.selection.running |= parser->samples_running;
    const struct format *format = call->report.format;
    if (call->report.selection.sort >= SORT_MIN)
        return print_error("%s has no percentiles to sort by", command->name);
    return !format->needs_cursor ||
           print_error("%s cannot write the format %s; write a trace with -o FILE.trc, and give "
                       "that to trace-analyze",
                       command->name, format->name);
}

static bool complete(struct parser *parser)
{
    const struct call *call = parser->call;
    if (call->help || call->version)
        return true;
    if (!call->command)
        return print_error("name a command; --help lists them");
    if (call->command->has_target && !call->target_name)
        return print_error("%s needs a pid, or the name of a trace; `" CTL_NAME " list` shows them",
                           call->command->name);
    return parse_report_options(parser);
}

bool call_init(struct call *call, int argc, char **argv)
{
    *call = (struct call){
        .interval_ns = NS_PER_S, .timeout_ns = DEFAULT_TIMEOUT_S * NS_PER_S, .rate = DEFAULT_RATE};
    struct parser parser = {call, argv + (argc > 0),
                            .passed = calloc((size_t)argc + ADDED_ARGUMENTS, sizeof(char *))};
    if (!parser.passed)
        return print_no_memory();
    pass_on(&parser, CTL_NAME);
    bool ok = parse(&parser) && complete(&parser);
    free(parser.passed);
    return ok;
}

void call_deinit(struct call *call)
{
    request_deinit(&call->report);
}
