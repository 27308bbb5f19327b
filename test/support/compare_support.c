#include "test/support/compare_support.h"

#include <string.h>
#include <sys/stat.h>

void save_script(const char *path, const char *script)
{
    const char *slash = strchr(path, '/');
    if (slash)
        mkdir(cli_text("%.*s", (int)(slash - path), path), 0700);
    struct trace_builder *builder = cli_letters();
    cli_play(builder, script);
    cli_save(builder, path);
}

void save_runs(const char *folder, const char *const *scripts)
{
    for (size_t i = 0; scripts[i]; i++)
        save_script(cli_text("%s/%zu.trc", folder, i + 1), scripts[i]);
}

void save_called(const char *path, const struct called *functions)
{
    struct trace_builder *builder = builder_create();
    for (const struct called *called = functions; called->symbol; called++) {
        struct function_record record = {
            .module = called->module ? builder_module(builder, called->module, called->module) : 1,
            .offset = 16 * (uint64_t)(called - functions + 1),
            .flags = called->flags,
            .symbol = span_of_text(called->symbol),
            .unit = span_of_text(called->unit),
        };
        uint32_t function = builder_function_record(builder, record);
        for (unsigned i = 0; i < called->calls; i++)
            builder_call(builder, function, 100);
    }
    cli_save(builder, path);
}

void write_text(const char *path, const char *text)
{
    builder_write_file(path, span_of_text(text));
}

void expect_gate(const char *arguments, int status, const char *part)
{
    struct cli_result result = cli_run(arguments);
    cr_expect_eq(result.status, status, "%s: status %d, not %d:\n%s", arguments, result.status,
                 status, result.err);
    if (part)
        cli_expect_part(result.err, part);
    else
        cli_expect_text(result.err, "");
}
