/* Reads the streams of a PDB. A PDB is a small file system, which Microsoft calls MSF: numbered
 * streams, each stored in blocks that may lie anywhere in the file. The file may be damaged. Any
 * thread may call it. */
#ifndef CORE_OBJECTS_PE_PDB_STREAMS_H
#define CORE_OBJECTS_PE_PDB_STREAMS_H

#include "core/base/buffer.h"

/* All zero is an empty stream. */
struct pdb_stream {
    struct span file;
    uint64_t bytes;
    uint64_t list; /* the word of the stream directory at which its blocks are listed */
};

/* These two allocate nothing. They tell whether a file is a PDB, and a failed allocation must not
 * make a PDB pass for some other file. Finding a stream takes time in proportion to its number. */
struct pdb_stream pdb_stream_find(struct span file, uint64_t number);
bool pdb_stream_copy(void *out, struct pdb_stream stream, uint64_t start, size_t bytes);

/* A list of all streams, for reading many of them. */
struct pdb_streams {
    struct buffer list; /* of struct pdb_stream */
    /* How much may still be read. A sound file has each block in only one stream, so a damaged one
     * cannot make us read more than the file's size. */
    uint64_t budget_bytes;
    bool failed; /* memory ran out */
};

void pdb_streams_init(struct pdb_streams *streams, struct span file);
void pdb_streams_deinit(struct pdb_streams *streams);

/* Replaces the contents of `out` by the start of a stream, up to `limit_bytes`, and returns them.
 * A stream of a damaged file ends at its first missing block. */
struct span pdb_streams_read(struct pdb_streams *streams, uint64_t number, uint64_t limit_bytes,
                             struct buffer *out);

#endif
