#include "tools/analysis/compare/saved/sheet.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/base/cursor.h"
#include "core/base/utf8.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/output/base/escape.h"

const char *const SHEET_COLUMN_NAMES[SHEET_COLUMNS] = {
    [FIGURE_CALLS] = "calls",
    [FIGURE_UNTIMED_CALLS] = "untimed_calls",
    [FIGURE_LOWER_BOUND] = "lower_bound",
    [FIGURE_EXCLUSIVE] = "exclusive_ns",
    [FIGURE_EXCLUSIVE_NET] = "exclusive_net_ns",
    [FIGURE_EXCLUSIVE_WAITING] = "waiting_ns",
    [FIGURE_EXCLUSIVE_UNCERTAINTY] = "exclusive_uncertainty_ns",
    [FIGURE_EXCLUSIVE_LOW] = "exclusive_low_ns",
    [FIGURE_EXCLUSIVE_HIGH] = "exclusive_high_ns",
    [FIGURE_INCLUSIVE] = "inclusive_ns",
    [FIGURE_INCLUSIVE_NET] = "inclusive_net_ns",
    [FIGURE_INCLUSIVE_WAITING] = "inclusive_waiting_ns",
    [FIGURE_INCLUSIVE_UNCERTAINTY] = "inclusive_uncertainty_ns",
    [FIGURE_INCLUSIVE_LOW] = "inclusive_low_ns",
    [FIGURE_INCLUSIVE_HIGH] = "inclusive_high_ns",
    [FIGURE_ALLOCATIONS] = "inclusive_allocations",
    [FIGURE_BYTES] = "inclusive_allocated_bytes",
    [FIGURE_MIN] = "min_ns",
    [FIGURE_P50] = "p50_ns",
    [FIGURE_P90] = "p90_ns",
    [FIGURE_P99] = "p99_ns",
    [FIGURE_P999] = "p999_ns",
    [FIGURE_MAX] = "max_ns",
    [SHEET_ID] = "id",
    [SHEET_PARENT] = "parent",
    [SHEET_DEPTH] = "depth",
    [SHEET_LINE] = "line",
    [SHEET_RUNS] = "runs",
    [SHEET_OMITTED_ROWS] = "omitted_rows",
    [SHEET_COMPLETE] = "complete",
    [SHEET_FUNCTION] = "function",
    [SHEET_SIGNATURE] = "signature",
    [SHEET_MODULE] = "module",
    [SHEET_FILE] = "file",
    [SHEET_KIND] = "kind",
};

bool sheet_fail(struct sheet *sheet, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    append_format(sheet->error, "%s: %s", sheet->name, message);
    return false;
}

static uint32_t unit_at(struct span text, size_t at, bool is_big_endian)
{
    uint16_t unit = (uint16_t)span_fixed(text, at, 2);
    return is_big_endian ? __builtin_bswap16(unit) : unit;
}

/* Converts UTF-16 to UTF-8. The text must start with its byte order mark. */
static bool put_utf16(struct buffer *out, struct span text)
{
    bool is_big_endian = span_fixed(text, 0, 1) == 0xfe;
    for (size_t at = 2; at + 2 <= text.bytes; at += 2) {
        uint32_t code = unit_at(text, at, is_big_endian);
        if (utf16_is_leading(code) && utf16_is_trailing(unit_at(text, at + 2, is_big_endian))) {
            at += 2;
            code = utf16_join(code, unit_at(text, at, is_big_endian));
        }
        uint8_t bytes[UTF8_MAX_BYTES];
        buffer_put(out, bytes, utf8_store(bytes, code));
    }
    return text.bytes % 2 == 0;
}

static bool decode(struct sheet *sheet, struct span contents, struct buffer *text)
{
    const uint8_t *start = contents.data;
    bool is_wide = contents.bytes >= 2 && start[0] >= 0xfe && start[1] >= 0xfe;
    size_t mark = contents.bytes >= 3 && memcmp(start, "\ufeff", 3) == 0 ? 3 : 0;
    if (!is_wide)
        buffer_put(text, start + mark, contents.bytes - mark);
    bool is_whole = !is_wide || put_utf16(text, contents);
    const char *decoded = terminated(text);
    if (text->failed)
        return sheet_fail(sheet, "out of memory");
    if (is_whole && strlen(decoded) == text->bytes && text_is_utf8(decoded))
        return true;
    return sheet_fail(sheet, "it is neither a trace nor text in UTF-8 or UTF-16; save a report as "
                             "JSON or CSV in UTF-8");
}

bool sheet_parse(struct sheet *sheet, struct span contents)
{
    struct buffer text = {0};
    bool ok = contents.bytes ? decode(sheet, contents, &text) : sheet_fail(sheet, "it is empty");
    if (ok) {
        const char *start = terminated(&text);
        char first = start[strspn(start, " \t\r\n")];
        ok = (first == '{' || first == '[' ? sheet_parse_json
                                           : sheet_parse_csv)(sheet, buffer_span(&text));
    }
    buffer_deinit(&text);
    return ok && (!(sheet->rows.failed || arena_has_failed(sheet->arena)) ||
                  sheet_fail(sheet, "out of memory"));
}
