#include "test/support/cli_harness.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"

static const char *folder;
static struct buffer texts; /* pointers to free */
static json_t *documents;

static char *keep(char *text)
{
    buffer_put(&texts, (void *)&text, sizeof text);
    return text;
}

static const char *keep_buffer(struct buffer *text)
{
    char *kept = keep(strdup(terminated(text)));
    buffer_deinit(text);
    return kept;
}

const char *cli_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    cr_assert(length >= 0);
    return keep(text);
}

static pid_t start_shell(const char *command)
{
    pid_t child;
    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    cr_assert(posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ) == 0);
    return child;
}

static int wait_for(pid_t child)
{
    int status;
    cr_assert(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void cli_enter_folder(void)
{
    const char *base = getenv("TMPDIR");
    char *made = mkdtemp((char *)cli_text("%s/trace-cli-XXXXXX", base && *base ? base : "/tmp"));
    cr_assert(made && chdir(made) == 0);
    folder = keep(getcwd(NULL, 0));
    documents = json_array();
    setenv("ANALYZE", TEST_BUILD_DIR "/bin/trace-analyze", 1);
    setenv("PWD", folder, 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("TERM", "xterm", 1);
    setenv("TZ", "UTC0", 1);
    unsetenv("NO_COLOR");
}

void cli_leave_folder(void)
{
    if (folder)
        wait_for(start_shell(cli_text("rm -rf '%s'", folder)));
    for (size_t i = 0; i < texts.bytes / sizeof(char *); i++)
        free(((char **)texts.data)[i]);
    buffer_deinit(&texts);
    json_decref(documents);
}

static const char *read_all(int descriptor, bool drop_returns)
{
    cr_assert(descriptor >= 0);
    struct buffer text = {0};
    static char block[1 << 16];
    for (ssize_t bytes; (bytes = read(descriptor, block, drop_returns ? 1 : sizeof block)) > 0;)
        if (!drop_returns || block[0] != '\r')
            buffer_put(&text, block, (size_t)bytes);
    close(descriptor);
    return keep_buffer(&text);
}

const char *cli_here(const char *file)
{
    return cli_text("%s/%s", getenv("PWD"), file);
}

const char *cli_read_file(const char *path)
{
    return read_all(open(path, O_RDONLY), false);
}

struct cli_result cli_shell(const char *command)
{
    /* ext4 writes a file to the disk at once if it has been emptied and filled again. */
    unlink(".out");
    unlink(".err");
    int status = wait_for(start_shell(cli_text("exec </dev/null >.out 2>.err; %s", command)));
    return (struct cli_result){status, cli_read_file(".out"), cli_read_file(".err")};
}

void cli_must(const char *command)
{
    struct cli_result result = cli_shell(command);
    cr_assert(result.status == 0, "%s: %s", command, result.err);
}

struct cli_result cli_run(const char *arguments)
{
    return cli_shell(cli_text("\"$ANALYZE\" %s", arguments));
}

const char *cli_in_terminal(unsigned short columns, unsigned short lines, const char *command)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    cr_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    cr_assert(ioctl(terminal, TIOCSWINSZ, &(struct winsize){lines, columns, 0, 0}) == 0);
    pid_t child = start_shell(cli_text("exec >%s 2>&1; %s", ptsname(terminal), command));
    const char *shown = read_all(terminal, true);
    cr_assert(wait_for(child) == 0, "%s", shown);
    return shown;
}

static json_t *parse(const char *text)
{
    json_error_t error;
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    cr_assert(document, "%s in %.2000s", error.text, text);
    json_array_append_new(documents, document);
    return document;
}

static json_t *parse_expected(const char *text)
{
    char *quoted = keep(strdup(text));
    for (char *at = quoted; (at = strchr(at, '\''));)
        *at = '"';
    return parse(quoted);
}

const json_t *cli_json(const char *arguments)
{
    struct cli_result result = cli_run(cli_text("--format json %s", arguments));
    cr_assert(result.status == 0, "%s: exit %d: %s", arguments, result.status, result.err);
    return parse(result.out);
}

static const char *dump(const json_t *value)
{
    return value ? keep(json_dumps(value, JSON_ENCODE_ANY)) : "absent";
}

static void expect_fields(const char *where, const json_t *actual, json_t *expected)
{
    for (void *at = json_object_iter(expected); at; at = json_object_iter_next(expected, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_get(actual, key), *wanted = json_object_iter_value(at);
        cr_expect(json_equal(value, wanted), "%s: %s is %s, not %s", where, key, dump(value),
                  dump(wanted));
    }
}

void cli_expect_document(const char *arguments, const char *object)
{
    expect_fields(arguments, cli_json(arguments), parse_expected(object));
}

void cli_expect_rows(const char *arguments, const char *array)
{
    const json_t *rows = json_object_get(cli_json(arguments), "rows");
    const json_t *expected = parse_expected(array);
    cr_assert(json_array_size(rows) == json_array_size(expected), "%s: %s", arguments, dump(rows));
    for (size_t i = 0; i < json_array_size(rows); i++)
        expect_fields(cli_text("%s, row %zu", arguments, i + 1), json_array_get(rows, i),
                      json_array_get(expected, i));
}

void cli_expect_column(const char *arguments, const char *field, const char *joined)
{
    const json_t *rows = json_object_get(cli_json(arguments), "rows");
    struct buffer column = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *text = json_string_value(json_object_get(json_array_get(rows, i), field));
        append_format(&column, "%s%s", i ? " " : "", text ? text : "null");
    }
    const char *actual = keep_buffer(&column);
    cr_expect(strcmp(actual, joined) == 0, "%s: '%s', not '%s'", arguments, actual, joined);
}

const char *cli_labels(const char *arguments)
{
    const char *titles = strstr(cli_run(arguments).out, "\n\n");
    cr_assert(titles, "%s gives no table", arguments);
    titles += 2;
    const char *line = strchr(titles, '\n');
    size_t column = (size_t)((const char *)memrchr(titles, ' ', (size_t)(line - titles)) - titles);
    struct buffer labels = {0};
    for (; line[1] && line[1] != '\n'; line = strchr(line + 1, '\n'))
        buffer_put(&labels, line + column + 2, strcspn(line + column + 2, "\n") + 1);
    return keep_buffer(&labels);
}

void cli_expect_error(const char *arguments, const char *message)
{
    struct cli_result result = cli_run(arguments);
    cr_expect(result.status == 2, "%s: exit %d", arguments, result.status);
    cli_expect_text(result.out, "");
    cli_expect_part(result.err, message);
    cli_expect_text(result.err + strcspn(result.err, "\n"), "\n");
}

void cli_expect_text(const char *actual, const char *expected)
{
    cr_expect(strcmp(actual, expected) == 0, "got\n%.4000s\nnot\n%.4000s", actual, expected);
}

void cli_expect_part(const char *text, const char *part)
{
    cr_expect(strstr(text, part), "'%s' is not in\n%.4000s", part, text);
}

void cli_expect_no_part(const char *text, const char *part)
{
    cr_expect(!strstr(text, part), "'%s' is in\n%.4000s", part, text);
}

const char *converted_span(void (*convert)(struct span, struct buffer *), struct span symbol)
{
    struct buffer out = {0};
    append(&out, ">");
    convert(symbol, &out);
    const char *text = cli_text("%s", terminated(&out) + 1);
    buffer_deinit(&out);
    return text;
}

void cli_save(struct trace_builder *builder, const char *path)
{
    builder_end(builder);
    builder_write_file(path, buffer_span(&builder->writer.out));
    builder_destroy(builder);
}

void cli_save_calls(const char *const *symbols)
{
    struct trace_builder *builder = builder_create();
    for (size_t i = 0; symbols[i]; i++)
        builder_call(builder, builder_function(builder, symbols[i]), 900 - i);
    cli_save(builder, "out.trc");
}

struct trace_builder *cli_letters(void)
{
    struct trace_builder *builder = builder_create();
    for (int letter = 'a'; letter <= 'h'; letter++)
        builder_function(builder, cli_text("%c", letter));
    return builder;
}

void cli_play(struct trace_builder *builder, const char *script)
{
    for (char *at = (char *)script; *at;) {
        if (*at == '~')
            builder_wait(builder, strtoull(at + 1, &at, 10));
        else if (*at >= '0' && *at <= '9')
            builder_spend(builder, strtoull(at, &at, 10));
        else if (*at++ == '.')
            builder_exit(builder);
        else if (at[-1] != ' ')
            builder_enter(builder, (uint32_t)(at[-1] - 'a' + 1));
    }
}

void cli_save_script(const char *script)
{
    struct trace_builder *builder = cli_letters();
    cli_play(builder, script);
    cli_save(builder, "out.trc");
}

struct trace_builder *cli_sample(void)
{
    struct trace_builder *builder = builder_create();
    builder_enter(builder, builder_function(builder, "main"));
    uint32_t parser = builder_function(builder, "parse");
    uint32_t token = builder_function(builder, "token");
    builder_spend(builder, 100);
    for (int i = 0; i < 2; i++) {
        builder_enter(builder, parser);
        builder_spend(builder, 200);
        for (int j = 0; j < 3; j++)
            builder_call(builder, token, 50);
        builder_exit(builder);
    }
    builder_enter(builder, builder_function(builder, "emit"));
    builder_spend(builder, 600);
    builder_wait(builder, 400);
    builder_call(builder, token, 50);
    builder_exit(builder);
    builder_exit(builder);
    return builder;
}
