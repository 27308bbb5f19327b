#include "tools/ctl/arguments.h"

#include "tools/console/messages.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/process/waiting.h"
#include "tools/options/defaults.h"
#include "tools/options/spelling.h"
#include "tools/platform/system.h"

enum { DEFAULT_RATE = 1000, DEFAULT_TIMEOUT_S = 30 };

const struct command *const COMMANDS[] = {
    &COMMAND_RUN, &COMMAND_ATTACH, &COMMAND_DETACH, &COMMAND_LIST, &COMMAND_STACKS,
    &COMMAND_TOP, &COMMAND_SAMPLE, &COMMAND_START,  &COMMAND_STOP, &COMMAND_SNAPSHOT,
    NULL,
};

/* These are accepted with any command, and without one. */
static const struct option GENERAL_OPTIONS[] = {
    {.name = "help", .letter = 'h', .flag_offset = offsetof(struct arguments, help)},
    {.name = "version", .flag_offset = offsetof(struct arguments, version)},
    {0},
};

static bool reject_unknown(const struct parser *parser, const struct command *command,
                           const char *argument)
{
    if (!command)
        return print_error("a command comes before '%s'; --help lists them", argument);
    const char *meant = parser_suggest(parser, argument);
    int bytes = (int)strcspn(argument, "=");
    if (meant)
        return print_error("%s has no option '%.*s'; did you mean '--%s'?", command->name, bytes,
                           argument, meant);
    return print_error("%s has no option '%.*s'; `" CTL_NAME " %s --help` lists them",
                       command->name, bytes, argument, command->name);
}

static bool parse_command(struct arguments *arguments, struct parser *parser, const char *word)
{
    struct guess guess = {.typed = span_of_text(word)};
    for (const struct command *const *command = COMMANDS; *command; command++) {
        if (strcmp(word, (*command)->name) == 0) {
            arguments->command = *command;
            arguments->request.view = (*command)->view;
            parser_add_options(parser, (*command)->options);
            return true;
        }
        guess_consider(&guess, (*command)->name);
    }
    if (guess.word)
        return print_error("unknown command '%s'; did you mean '%s'?", word, guess.word);
    return print_error("unknown command '%s'; --help lists them", word);
}

static bool parse_word(struct arguments *arguments, struct parser *parser, const char *word)
{
    if (!arguments->command)
        return parse_command(arguments, parser, word);
    const struct command *command = arguments->command;
    if (command->takes_program && !arguments->target_name &&
        (!command->has_target || parser->only_words)) {
        arguments->program = parser->next - 1;
        while (*parser->next)
            parser->next++;
        return true;
    }
    if (!arguments->command->has_target || arguments->target_name)
        return print_error("%s takes %s process, so '%s' is one too many", arguments->command->name,
                           arguments->command->has_target ? "one" : "no", word);
    system_tidy_path((char *)word);
    arguments->target_name = word;
    return true;
}

static bool parse(struct arguments *arguments, struct parser *parser)
{
    parser_add_options(parser, GENERAL_OPTIONS);
    const char *argument;
    enum parser_stop stop;
    while ((stop = parser_run(parser, &argument)) == PARSER_WORD)
        if (!parse_word(arguments, parser, argument))
            return false;
    return stop == PARSER_UNKNOWN ? reject_unknown(parser, arguments->command, argument)
                                  : stop == PARSER_END;
}

/* Unless --format or the file's name says otherwise, -o writes a trace for trace-analyze. */
static bool settle_output(struct arguments *arguments)
{
    const char *path = arguments->output_path;
    if (!path)
        return true;
    const struct format *named = format_of_file(CTL_FORMATS, path);
    if (arguments->command->output == OUTPUT_TRACE)
        return !named || named == &FORMAT_SUMMARY ||
               print_error("%s is a trace, not %s; write it with -o FILE.trc, and give that to "
                           "trace-analyze",
                           arguments->command == &COMMAND_SNAPSHOT ? "a snapshot" : "the output",
                           named->name);
    struct request *request = &arguments->request;
    request->output_path = strcmp(path, "-") == 0 ? NULL : path;
    arguments->writes_trace = !request->format && (!named || named == &FORMAT_SUMMARY);
    if (!request->format)
        request->format = named ? named : &FORMAT_SUMMARY;
    return true;
}

static bool complete(struct arguments *arguments, const struct parser *parser)
{
    const struct command *command = arguments->command;
    const struct request *request = &arguments->request;
    if (!command)
        return print_error("name a command; --help lists them");
    if (command->has_target && !arguments->target_name && !arguments->program)
        return print_error("%s needs %sa pid, or the name of a trace; `" CTL_NAME
                           " list` shows them",
                           command->name, command->takes_program ? "a command after --, " : "");
    arguments->is_native |= command == &COMMAND_SAMPLE && arguments->children;
    if (command->takes_program && !command->has_target && !arguments->program)
        return print_error("%s needs a command, as in `" CTL_NAME " %s -- ./program`",
                           command->name, command->name);
    if (!settle_output(arguments) || !complete_request(parser, CTL_FORMATS))
        return false;
    if (request->selection.sort >= SORT_MIN)
        return print_error("%s has no percentiles to sort by", command->name);
    return request->format->write ||
           print_error("%s cannot write the format %s; write a trace with -o FILE.trc, and give "
                       "that to trace-analyze",
                       command->name, request->format->name);
}

bool arguments_init(struct arguments *arguments, int argc, char **argv)
{
    *arguments = (struct arguments){
        .interval_ns = NS_PER_S, .timeout_ns = DEFAULT_TIMEOUT_S * NS_PER_S, .rate = DEFAULT_RATE};
    if (!request_init(&arguments->request, (size_t)argc + 1))
        return print_no_memory();
    struct parser parser = {.request = &arguments->request, .next = argv + (argc > 0)};
    return parse(arguments, &parser) &&
           (arguments->help || arguments->version || complete(arguments, &parser));
}

void arguments_deinit(struct arguments *arguments)
{
    request_deinit(&arguments->request);
    buffer_deinit(&arguments->hooking.included);
    buffer_deinit(&arguments->hooking.excluded);
    buffer_deinit(&arguments->hooking.values);
    buffer_deinit(&arguments->hooking.watched);
    buffer_deinit(&arguments->hooking.modules);
}
