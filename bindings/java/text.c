#include "bindings/java/text.h"

#include <string.h>

#include "core/names/java_name.h"

char *text_take(struct buffer *buffer)
{
    buffer_put(buffer, "", 1);
    char *text = buffer->failed ? NULL : strdup((const char *)buffer->data);
    buffer_deinit(buffer);
    return text;
}

char *text_from_java(const char *modified)
{
    struct buffer text = {0};
    java_name_put_text(&text, span_of_text(modified));
    return text_take(&text);
}
