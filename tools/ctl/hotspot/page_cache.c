#include "tools/ctl/hotspot/page_cache.h"

#include <string.h>

struct page {
    bool is_read;
    uint8_t bytes[PAGE_BYTES];
};

static bool read_through(void *context, uint64_t address, void *out, size_t bytes)
{
    struct page_cache *cache = context;
    for (size_t done = 0, part; done < bytes; done += part) {
        size_t offset = (address + done) % PAGE_BYTES;
        uint64_t start = address + done - offset;
        struct page *page = keyed_table_put(&cache->pages, KEY_OF_ID(start));
        if (page && !page->is_read)
            page->is_read =
                cache->memory.read(cache->memory.context, start, page->bytes, PAGE_BYTES);
        if (!page || !page->is_read)
            return false;
        part = bytes - done < PAGE_BYTES - offset ? bytes - done : PAGE_BYTES - offset;
        memcpy((uint8_t *)out + done, page->bytes + offset, part);
    }
    return true;
}

struct hotspot_memory page_cache_init(struct page_cache *cache, struct hotspot_memory memory)
{
    *cache = (struct page_cache){memory, KEYED_TABLE_OF(struct page)};
    return (struct hotspot_memory){.read = read_through, .context = cache};
}

void page_cache_deinit(struct page_cache *cache)
{
    keyed_table_deinit(&cache->pages);
}
