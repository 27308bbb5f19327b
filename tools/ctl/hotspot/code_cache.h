/* Finds and copies the pieces of code that a JVM has generated, which HotSpot calls blobs: the
 * interpreter, compiled methods and stubs. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_CODE_CACHE_H
#define TOOLS_CTL_HOTSPOT_CODE_CACHE_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/ctl/hotspot/tables.h"

enum blob_kind {
    BLOB_STUB,
    BLOB_ADAPTER, /* a stub between the calling conventions of interpreted and compiled code */
    BLOB_INTERPRETER,
    BLOB_METHOD,
};

struct blob {
    enum blob_kind kind;
    char name[VM_TEXT_BYTES];
    uint64_t start, code_start, code_end;
    /* The size of the frame at a safepoint, with its return address. */
    uint64_t frame_bytes;
    /* The tables of a compiled method, which scopes.h explains. They point into the copies. */
    struct span positions, scopes, metadata;
    struct buffer copy, oop_maps, immutable_data, mutable_data;
    uint64_t checked_ns;
    /* What inlining.c and loops.c have worked out about a compiled method. */
    enum { DETAIL_UNTESTED, DETAIL_EVERYWHERE, DETAIL_AT_SAFEPOINTS } detail;
    struct buffer inferred;
};

struct code_heap {
    uint64_t start, end, segment_map;
    unsigned segment_bits;
};

struct code_cache {
    const struct vm *vm;
    uint64_t start, end;
    struct buffer heaps;
    struct keyed_table blobs, blobs_by_segment;
};

void code_cache_init(struct code_cache *cache, const struct vm *vm);
void code_cache_deinit(struct code_cache *cache);

static inline bool code_cache_holds(const struct code_cache *cache, uint64_t pc)
{
    return pc >= cache->start && pc < cache->end;
}

/* Returns the blob whose code holds an address, or NULL. The pointer stays valid, but a later call
 * may put another blob there. `is_doubted` has the blob copied anew, since the JVM patches code. */
struct blob *code_cache_find(struct code_cache *cache, uint64_t pc, bool is_doubted);

/* Returns a field of the blob's header. */
uint64_t blob_field(const struct vm *vm, const struct blob *blob, enum vm_field field);

/* Returns the code from an address to its end, or nothing if the address is outside. */
struct span blob_code_at(const struct blob *blob, uint64_t pc);

/* A safepoint is a place where the JVM itself can walk the stack: the return address of a call, or
 * an instruction that may fault. The frame is whole there. */
bool blob_has_safepoint(const struct vm *vm, const struct blob *blob, uint64_t pc);

/* Tells whether an address lies in the stubs that follow the code of a compiled method. */
bool blob_is_in_method_stubs(const struct vm *vm, const struct blob *blob, uint64_t pc);

#endif
