#include "core/format/function_columns.h"

#include <criterion/criterion.h>
#include <string.h>

#include "core/base/array.h"
#include "core/format/records.h"

static struct buffer some_records(void)
{
    static char long_name[600];
    memset(long_name, 'x', sizeof long_name - 1);
    const struct span file = span_of_text("shop/Cart.java");
    const struct function_record all[] = {
        {7, 1, 4096, .symbol = span_of_text(long_name), .aliases = {"one\0two", 7}},
        {8, 1, 16, .symbol = span_of_text(long_name + 1), .parameters = {"\0\1", 2}},
        {9, 0, 40, 514, .unit = file},
        {3, 0, 12, 514, .unit = file},
        {4, 2, 0, 256, span_of_text("shop.Cart.add"), .unit = file},
        {5, 2, UINT64_MAX, 256, span_of_text("shop.Cart.addAll"), .unit = file},
        {.id = 6},
    };
    struct buffer records = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        record_write(&records, CHUNK_FUNCTIONS, &all[i]);
    return records;
}

Test(function_columns, give_back_the_records_and_refuse_every_cut)
{
    struct buffer records = some_records(), columns = {0}, again = {0};
    function_columns_pack(buffer_span(&records), &columns);
    cr_expect(function_columns_unpack(buffer_span(&columns), &again));
    cr_expect(span_equal(buffer_span(&again), buffer_span(&records)));
    for (size_t bytes = 0; bytes < columns.bytes; bytes++)
        cr_expect(!function_columns_unpack((struct span){columns.data, bytes}, &again));
    buffer_deinit(&records);
    buffer_deinit(&columns);
    buffer_deinit(&again);
}

Test(function_columns, first_text_shares_nothing)
{
    static const uint8_t COLUMNS[] = {1, 1, 1, 0, 1, 0, 1, 0, 1, 5, 1, 0, 2, 0, 0, 3, 0, 0, 0};
    struct buffer records = {0};
    cr_expect(!function_columns_unpack((struct span){COLUMNS, sizeof COLUMNS}, &records));
    cr_expect(records.bytes == 0);
}
