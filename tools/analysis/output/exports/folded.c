/* --format folded: a line for each path with its exclusive time, as flame graph tools read it. */
#include <ctype.h>

#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/exports/call_tree.h"

/* Whether flame graph tools would misread a name. They take a number after a space for a second
 * count, `_[k]` for a colour and `#` for a comment, and they trim spaces. */
static bool needs_quotes(const char *name)
{
    size_t length = strlen(name), end = length;
    while (end && (isdigit((unsigned char)name[end - 1]) || name[end - 1] == '.'))
        end--;
    return length == 0 || name[0] == ' ' || name[0] == '#' || (end && name[end - 1] == ' ') ||
           (length >= 4 && strncmp(name + length - 4, "_[", 2) == 0 && name[length - 1] == ']');
}

static void put_frame(struct buffer *out, const char *name, struct buffer *scratch)
{
    scratch->bytes = 0;
    escape_for_terminal(scratch, name);
    const char *text = terminated(scratch), *quote = needs_quotes(text) ? "'" : "";
    append(out, quote);
    append_replacing(out, text, ';', "\\x3b");
    append(out, quote);
}

static void drop_frame(struct buffer *stack)
{
    const uint8_t *semicolon = stack->bytes ? memrchr(stack->data, ';', stack->bytes) : NULL;
    stack->bytes = semicolon ? (size_t)(semicolon - stack->data) : 0;
}

static void put_lines(const struct call_tree *tree, struct report *report, struct output *output)
{
    struct buffer stack = {0}, scratch = {0};
    uint32_t frames = 0;
    for (size_t i = 0; i < tree->count && !output->error; i++) {
        const struct call_node *node = NODE_AT(tree, i);
        for (; frames > node->depth; frames--)
            drop_frame(&stack);
        if (frames++)
            append(&stack, ";");
        put_frame(&stack, display_name(&report->display_names, node->function), &scratch);
        if (node->own.of[tree->time] == 0)
            continue;
        buffer_put(&output->text, stack.data, stack.bytes);
        append(&output->text, " ");
        put_integer(&output->text, node->own.of[tree->time]);
        output_end_line(output);
    }
    output_release(output, &stack);
    output_release(output, &scratch);
}

static void write_folded(struct report *report, struct output *output)
{
    struct call_tree tree;
    if (call_tree_init(&tree, report, SPELLED_OUT_LEVELS, output))
        put_lines(&tree, report, output);
    call_tree_deinit(&tree);
}

const struct format FORMAT_FOLDED = {.name = "folded",
                                     .extension = ".folded",
                                     .is_export = true,
                                     .can_weigh_bytes = true,
                                     .write = write_folded};
