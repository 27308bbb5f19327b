#include "runtime/state/messages.h"

#include "core/format/records.h"
#include "runtime/platform/text.h"
#include "runtime/state/lock.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

static struct messages *const messages = &this_process.messages;

void message_post(unsigned targets, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(&text, format, arguments);
    va_end(arguments);
    /* A message may quote a setting, which can hold any bytes. It must stay one line that cannot
     * control a terminal. */
    for (size_t i = 0; i < text.bytes; i++)
        if (text.data[i] < ' ' || text.data[i] == 0x7f)
            text.data[i] = '?';

    lock_take(&messages->lock);
    if (targets & TO_STDERR) {
        messages->lines.failed |= text.failed;
        text_append(&messages->lines, "%s%s\n",
                    settings.is_attached ? "" : "trace: ", text_of(&text));
        messages->has_lines = !settings.is_attached;
    }
    if (targets & TO_TRACE)
        record_write(&messages->notes, CHUNK_NOTES, &(struct note_record){buffer_span(&text)});
    lock_release(&messages->lock);
    buffer_deinit(&text);
}

bool messages_await_printing(void)
{
    return atomic_load_explicit(&messages->has_lines, memory_order_relaxed);
}

struct buffer messages_take_lines(void)
{
    lock_take(&messages->lock);
    struct buffer lines = messages->lines;
    messages->lines = (struct buffer){0};
    messages->has_lines = false;
    lock_release(&messages->lock);
    return lines;
}

void messages_print(void)
{
    struct buffer lines = settings.is_attached ? (struct buffer){0} : messages_take_lines();
    while (lines.bytes && lines.data[lines.bytes - 1] != '\n')
        lines.bytes--;
    if (lines.bytes)
        os_print_error(buffer_span(&lines));
    if (lines.failed)
        os_print_error(span_of_text("trace: out of memory; the program runs on untraced\n"));
    buffer_deinit(&lines);
}

void messages_take_notes(struct buffer *records)
{
    lock_take(&messages->lock);
    buffer_put(records, messages->notes.data, messages->notes.bytes);
    messages->notes.bytes = 0;
    lock_release(&messages->lock);
}
