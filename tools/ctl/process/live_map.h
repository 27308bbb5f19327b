/* A live file as memory, for reading that is too frequent for system calls. It trusts no offset,
 * follows the file as it grows, and outlasts its being cut short. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_LIVE_MAP_H
#define TOOLS_CTL_PROCESS_LIVE_MAP_H

#include "core/base/buffer.h"
#include "core/format/live.h"

struct live_map {
    int descriptor; /* the caller's */
    bool is_writable;
    struct live_header *header; /* in version 1, only the fields of that version mean anything */
    struct span latest;         /* may reach past the end of the file */
    struct buffer earlier;      /* spans, kept since callers point into them */
    uint64_t file_bytes;
};

/* Returns 0 or an errno value. Either way the map needs live_map_deinit. */
int live_map_init(struct live_map *map, int descriptor, bool is_writable);
void live_map_deinit(struct live_map *map);

/* NULL unless the offset is aligned and not 0, and the bytes are in the file. It stays valid. */
const void *live_map_at(struct live_map *map, uint64_t offset, uint64_t bytes);

/* No list that is free of loops has more items. */
uint64_t live_map_most_items(const struct live_map *map, size_t item_bytes);

/* Whether any mapped file was cut short under a read, which then gave zeroes. */
bool live_map_lost_pages(void);

#endif
