#include "core/replay/ledger.h"

#include "core/base/memory.h"

/* Past so many waiting events, the one that they wait for is taken to be lost. */
enum { MOST_WAITING = 1 << 22, FIRST_CAPACITY = 256, PAGE_BYTES = 4096 };

#define MORE_NAMES "(more)"

/* An account by the hash of its subject, or a live block by its address. */
struct ledger_entry {
    uint64_t key, bytes;
    uint32_t account; /* plus 1 */
};

/* An allocation, or a free if it has no account. */
struct heap_change {
    uint64_t sequence;
    struct ledger_entry block;
    uint32_t moved_by;
    bool is_mapping;
};

bool usage_event_read(const struct value_event *values, struct usage_event *event)
{
    const uint64_t *words = values->words;
    event->kind = (enum value_event_kind)values->kind;
    event->holder = values->function;
    event->bytes = event->duration = event->holder_thread = event->name.bytes = 0;
    if (values->count < (event->kind == VALUES_FREE ? 2 : 3))
        return false;
    if (event->kind == VALUES_ALLOCATION || event->kind == VALUES_FREE) {
        event->sequence = words[0];
        event->address = words[1];
        event->bytes = values->count > 2 ? words[2] : 0;
        event->is_mapping = values->count > (event->kind == VALUES_FREE ? 2 : 3);
        event->moved_by = values->count > 3 ? words[3] : 0;
        return true;
    }
    event->duration = words[0];
    *(event->kind == VALUES_IO ? &event->bytes : &event->holder_thread) = words[1];
    return value_text_read(words + 2, values->count - 2, &event->name) != 0;
}

static size_t home_of(const struct ledger_table *table, uint64_t key)
{
    return (size_t)(key * 0x9e3779b97f4a7c15u >> 32) & (table->capacity - 1);
}

static struct ledger_entry *entry_of(const struct ledger_table *table, uint64_t key)
{
    for (size_t i = home_of(table, key);; i = (i + 1) & (table->capacity - 1))
        if (table->entries[i].key == key || !table->entries[i].key)
            return &table->entries[i];
}

static void table_deinit(struct ledger_table *table)
{
    if (table->entries)
        memory_resize(table->entries, table->capacity * sizeof *table->entries, 0);
}

/* Finds the entry of a key, or the empty one that it would get. Returns NULL without memory. */
static struct ledger_entry *find(struct ledger *ledger, struct ledger_table *table, uint64_t key)
{
    if (table->count * 2 < table->capacity)
        return entry_of(table, key);
    struct ledger_table grown = {NULL, table->capacity ? 2 * table->capacity : FIRST_CAPACITY,
                                 table->count};
    grown.entries = memory_resize(NULL, 0, grown.capacity * sizeof *grown.entries);
    ledger->failed |= !grown.entries;
    if (!grown.entries)
        return NULL;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].key)
            *entry_of(&grown, table->entries[i].key) = table->entries[i];
    table_deinit(table);
    *table = grown;
    return entry_of(table, key);
}

/* The table uses linear probing, so later entries move up into the hole. */
static void remove_entry(struct ledger_table *table, struct ledger_entry *entry)
{
    size_t mask = table->capacity - 1, hole = (size_t)(entry - table->entries);
    for (size_t i = (hole + 1) & mask; table->entries[i].key; i = (i + 1) & mask) {
        if (((i - home_of(table, table->entries[i].key)) & mask) >= ((i - hole) & mask)) {
            table->entries[hole] = table->entries[i];
            hole = i;
        }
    }
    table->entries[hole] = (struct ledger_entry){0};
    table->count--;
}

static struct usage_account *account_at(const struct ledger *ledger, uint32_t number)
{
    return (struct usage_account *)(void *)ledger->accounts.data + number - 1;
}

/* Returns the account's index plus 1, or 0 without memory. */
static uint32_t account_of(struct ledger *ledger, enum usage_kind kind, uint32_t row,
                           uint32_t holder, struct span name)
{
    uint64_t key = (uint64_t)1 << 63 | (uint64_t)kind << 58 | (uint64_t)holder << 32 | row;
    for (size_t i = 0; i < name.bytes; i++)
        key = ((key ^ key >> 29) * 0xbf58476d1ce4e5b9u ^ span_fixed(name, i, 1)) | 1u << 8;
    struct ledger_entry *entry = find(ledger, &ledger->index, key);
    if (!entry || entry->key)
        return entry ? entry->account : 0;
    if (name.bytes && ledger->most_accounts && ledger_count(ledger) >= ledger->most_accounts &&
        !span_equal(name, span_of_text(MORE_NAMES)))
        return account_of(ledger, kind, row, holder, span_of_text(MORE_NAMES));
    struct usage_account account = {{kind, row, holder, .name.bytes = name.bytes},
                                    .name_at = (uint32_t)ledger->names.bytes};
    buffer_put(&ledger->names, name.data, name.bytes);
    buffer_put(&ledger->accounts, &account, sizeof account);
    ledger->failed |= ledger->names.failed || ledger->accounts.failed;
    if (ledger->failed)
        return 0;
    ledger->index.count++;
    *entry = (struct ledger_entry){key, 0, (uint32_t)ledger_count(ledger)};
    return entry->account;
}

static void change_live(struct ledger *ledger, uint32_t number, uint64_t bytes)
{
    for (; number; number = account_at(ledger, number)->whole) {
        struct usage_totals_record *totals = &account_at(ledger, number)->totals;
        totals->live_bytes += bytes;
        if (totals->peak_bytes < totals->live_bytes)
            totals->peak_bytes = totals->live_bytes;
    }
}

/* Puts so many mappings in the place of those from `first` up to `end`. */
static void replace_mappings(struct ledger *ledger, size_t first, size_t end,
                             const struct ledger_entry *others, size_t count)
{
    struct buffer *list = &ledger->mappings;
    ledger->failed |= !buffer_reserve(list, (count + 1) * sizeof *others);
    if (ledger->failed)
        return;
    struct ledger_entry *all = (struct ledger_entry *)(void *)list->data;
    memmove(all + first + count, all + end, list->bytes - end * sizeof *all);
    memcpy(all + first, others, count * sizeof *all);
    list->bytes += (first + count - end) * sizeof *all;
}

/* The pages are freed, whatever had them, and then become a new mapping if they have an account. */
static void map_pages(struct ledger *ledger, struct ledger_entry pages, uint64_t sequence)
{
    const struct ledger_entry *all = (const struct ledger_entry *)(void *)ledger->mappings.data;
    size_t count = ledger->mappings.bytes / sizeof *all, first = 0, kept = 0;
    uint64_t limit = pages.key + (pages.bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    for (size_t high = count; first < high;) {
        size_t middle = (first + high) / 2;
        if (all[middle].key + all[middle].bytes <= pages.key)
            first = middle + 1;
        else
            high = middle;
    }
    size_t end = first;
    for (; end < count && all[end].key < limit; end++)
        change_live(ledger, all[end].account, -all[end].bytes);
    struct ledger_entry rest[3];
    if (end > first && all[first].key < pages.key)
        rest[kept++] =
            (struct ledger_entry){all[first].key, pages.key - all[first].key, all[first].account};
    if (pages.account)
        rest[kept++] = pages;
    uint64_t last_limit = end > first ? all[end - 1].key + all[end - 1].bytes : 0;
    if (last_limit > limit)
        rest[kept++] = (struct ledger_entry){limit, last_limit - limit, all[end - 1].account};
    for (size_t i = 0; i < kept; i++)
        change_live(ledger, rest[i].account, rest[i].bytes);
    if (!kept && end == first)
        ledger->idle_sequence = sequence + 1;
    else
        replace_mappings(ledger, first, end, rest, kept);
}

/* An allocation at the address of a live block shows that the block's free was not seen. */
static void apply(struct ledger *ledger, const struct heap_change *change)
{
    if (change->sequence >= ledger->next_sequence)
        ledger->next_sequence = change->sequence + 1;
    /* What was moved from no known mapping is a mapped file. */
    if (change->moved_by && change->block.account &&
        change->sequence - change->moved_by + 1 == ledger->idle_sequence) {
        account_at(ledger, change->block.account)->totals.count--;
        account_at(ledger, change->block.account)->totals.bytes -= change->block.bytes;
        return;
    }
    if (change->is_mapping && change->block.bytes)
        map_pages(ledger, change->block, change->sequence);
    struct ledger_entry *entry = change->block.key && !change->is_mapping
                                     ? find(ledger, &ledger->blocks, change->block.key)
                                     : NULL;
    if (!entry)
        return;
    change_live(ledger, entry->account, -entry->bytes);
    change_live(ledger, change->block.account, change->block.bytes);
    if (change->block.account) {
        ledger->blocks.count += !entry->key;
        *entry = change->block;
    } else if (entry->key) {
        remove_entry(&ledger->blocks, entry);
    }
}

static void apply_first_waiting(struct ledger *ledger)
{
    struct heap_change *heap = (struct heap_change *)(void *)ledger->waiting.data;
    apply(ledger, heap);
    ledger->waiting.bytes -= sizeof *heap;
    size_t count = ledger->waiting.bytes / sizeof *heap, place = 0;
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1].sequence < heap[child].sequence;
        if (heap[child].sequence >= heap[count].sequence)
            break;
        heap[place] = heap[child];
    }
    heap[place] = heap[count];
}

static void add_change(struct ledger *ledger, struct heap_change change)
{
    struct buffer *waiting = &ledger->waiting;
    if (change.sequence <= ledger->next_sequence) {
        apply(ledger, &change);
    } else if (buffer_reserve(waiting, sizeof change)) {
        struct heap_change *heap = (struct heap_change *)(void *)waiting->data;
        size_t place = waiting->bytes / sizeof change;
        for (; place && heap[(place - 1) / 2].sequence > change.sequence; place = (place - 1) / 2)
            heap[place] = heap[(place - 1) / 2];
        heap[place] = change;
        waiting->bytes += sizeof change;
    }
    ledger->failed |= waiting->failed;
    while (waiting->bytes > MOST_WAITING * sizeof change ||
           (waiting->bytes &&
            ((const struct heap_change *)(void *)waiting->data)->sequence <= ledger->next_sequence))
        apply_first_waiting(ledger);
}

static uint32_t heap_account_of(struct ledger *ledger, uint32_t owner, uint32_t function)
{
    uint32_t own = account_of(ledger, USAGE_ALLOCATIONS, owner, 0, (struct span){0});
    if (!own || account_at(ledger, own)->whole)
        return own;
    uint32_t of_function =
        account_of(ledger, USAGE_HEAP_OF_FUNCTION, function, 0, (struct span){0});
    uint32_t of_process = account_of(ledger, USAGE_HEAP_OF_PROCESS, 0, 0, (struct span){0});
    if (ledger->failed)
        return 0;
    account_at(ledger, of_function)->whole = of_process;
    account_at(ledger, own)->whole = of_function;
    return own;
}

void ledger_add(struct ledger *ledger, const struct usage_event *event, uint32_t owner,
                uint32_t function)
{
    uint32_t number = 0;
    if (owner != NO_OWNER && event->kind == VALUES_ALLOCATION)
        number = heap_account_of(ledger, owner, function);
    else if (owner != NO_OWNER && event->kind != VALUES_FREE)
        number = account_of(ledger, event->kind == VALUES_IO ? USAGE_IO : USAGE_LOCKS, owner,
                            event->holder, (struct span){event->name.data, event->name.bytes});
    if (event->kind == VALUES_ALLOCATION || event->kind == VALUES_FREE)
        add_change(ledger, (struct heap_change){event->sequence,
                                                {event->address, event->bytes, number},
                                                (uint32_t)event->moved_by,
                                                event->is_mapping});
    if (!number)
        return;
    struct usage_totals_record *totals = &account_at(ledger, number)->totals;
    totals->count++;
    totals->bytes += event->bytes;
    totals->ns += event->duration;
    if (totals->longest_ns < event->duration) {
        totals->longest_ns = event->duration;
        totals->holder_thread = event->holder_thread;
    }
}

void ledger_flush(struct ledger *ledger)
{
    while (ledger->waiting.bytes)
        apply_first_waiting(ledger);
}

struct usage_totals_record ledger_totals(const struct ledger *ledger, size_t index)
{
    const struct usage_account *account = account_at(ledger, (uint32_t)index + 1);
    struct usage_totals_record totals = account->totals;
    totals.name = span_slice(buffer_span(&ledger->names), account->name_at, totals.name.bytes);
    return totals;
}

void ledger_deinit(struct ledger *ledger)
{
    buffer_deinit(&ledger->accounts);
    buffer_deinit(&ledger->names);
    buffer_deinit(&ledger->mappings);
    buffer_deinit(&ledger->waiting);
    table_deinit(&ledger->index);
    table_deinit(&ledger->blocks);
    *ledger = (struct ledger){0};
}
