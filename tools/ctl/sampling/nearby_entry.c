#include "tools/ctl/sampling/nearby_entry.h"

#include "core/base/cursor.h"
#include "core/code/x86_extent.h"

enum { AFTER_BYTES = 4 << 10, MOST_ENTRIES = 64 };

bool nearby_entry_frame(struct nearby_code code, uint64_t pc, bool is_in_call,
                        struct x86_frame *frame)
{
    uint64_t address = pc - is_in_call, start = code.start;
    uint8_t copy[NEARBY_ENTRY_BYTES + AFTER_BYTES], marks[sizeof copy] = {0};
    size_t bytes = 0;
    for (size_t wanted = address - start + AFTER_BYTES, more = 1; bytes < wanted && more;
         bytes += more) {
        struct span rest = address_space_at(code.space, start + bytes);
        more = rest.bytes < wanted - bytes ? rest.bytes : wanted - bytes;
        span_copy_out(copy + bytes, rest, 0, more);
    }
    x86_mark_starts((struct span){copy, bytes}, start, code.is_32, code.space, marks);
    uint64_t entry = address;
    while (entry > start && marks[entry - start] < X86_LIKELY_START)
        entry--;
    for (int tries = 0; entry <= address && tries < MOST_ENTRIES; entry++) {
        tries += marks[entry - start] != X86_UNMARKED;
        if (marks[entry - start] && x86_frame_by_entry(code.reader, entry, pc, is_in_call, frame))
            return true;
    }
    return false;
}
