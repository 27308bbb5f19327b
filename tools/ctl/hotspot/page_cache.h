/* Keeps the pages of another process that have been read, so that thousands of small reads take few
 * system calls. It never sees a change. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_PAGE_CACHE_H
#define TOOLS_CTL_HOTSPOT_PAGE_CACHE_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/ctl/hotspot/hotspot.h"

enum { PAGE_BYTES = 4096 };

struct page_cache {
    struct hotspot_memory memory;
    struct keyed_table pages;
};

/* Returns the same memory, as read through the cache. */
struct hotspot_memory page_cache_init(struct page_cache *cache, struct hotspot_memory memory);
void page_cache_deinit(struct page_cache *cache);

#endif
