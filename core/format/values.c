#include "core/format/values.h"

const char *const RECORDS_NAMES[RECORDS_KINDS] = {"allocations", "locks", "io", "values"};

size_t value_text_read(const uint64_t *words, size_t count, struct value_text *text)
{
    if (!count || words[0] == NO_TEXT || words[0] > value_text_word(VALUE_TEXT_BYTES, true))
        return 0;
    text->bytes = (size_t)(words[0] - 1) / 2;
    text->is_cut = (words[0] - 1) % 2;
    size_t taken = 1 + (text->bytes + TEXT_BYTES_PER_WORD - 1) / TEXT_BYTES_PER_WORD;
    for (size_t i = 1; i < taken && i < count; i++)
        memcpy(text->data + (i - 1) * TEXT_BYTES_PER_WORD, &words[i], TEXT_BYTES_PER_WORD);
    return taken <= count ? taken : 0;
}

struct value_costs value_costs_read(struct cursor arguments)
{
    struct value_costs costs = {0};
    uint64_t count = cursor_varint(&arguments);
    for (uint64_t kind = 0; kind < count && kind < COMMON_VALUE_KINDS; kind++)
        costs.of_kind[kind] = (uint32_t)cursor_varint(&arguments);
    return costs;
}

void parameter_write(struct buffer *out, const struct parameter *parameter)
{
    buffer_put_varint(out, parameter->type * 2 + parameter->is_result);
    buffer_put_varint(out, parameter->bytes);
    buffer_put_string(out, parameter->name);
    buffer_put_string(out, parameter->enumerators);
}

bool parameter_read(struct cursor *list, struct parameter *parameter)
{
    uint64_t first = cursor_varint(list);
    parameter->type = first / 2;
    parameter->is_result = first % 2;
    parameter->bytes = cursor_varint(list);
    parameter->name = cursor_string(list);
    parameter->enumerators = cursor_string(list);
    return !list->failed && parameter->type <= TYPE_TEXT && parameter->bytes - 1 < sizeof(uint64_t);
}
