/* Walks the Java frames of a HotSpot JVM on x86-64 from outside its process. The caller unwinds
 * native code, and asks here for each frame whose code the JVM has generated. The JVM may run on
 * meanwhile, since its threads' stacks come from a copy. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_HOTSPOT_H
#define TOOLS_CTL_HOTSPOT_HOTSPOT_H

#include "core/base/buffer.h"

/* Reaches the memory of the JVM's process. `read` fails unless it got all the bytes.
 *
 * HotSpot notes the inlined method and the line of an instruction only at safepoints, unless its
 * flag DebugNonSafepoints is set. Given `write`, the reader sets that one byte as soon as the JVM
 * has read its options, unless the user has chosen a value. It changes no generated code. */
struct hotspot_memory {
    bool (*read)(void *context, uint64_t address, void *out, size_t bytes);
    void (*write)(void *context, uint64_t address, uint8_t byte); /* or NULL */
    void *context;
};

struct hotspot_registers {
    uint64_t pc;
    uint64_t values[16]; /* by enum x86_register */
    uint16_t known;      /* a bit for each value */
    bool is_interrupted; /* pc is where the thread was stopped, and not a return address */
};

/* Reads a thread's stack as it was at the moment of the sample. */
struct hotspot_stack {
    bool (*read_word)(void *context, uint64_t address, uint64_t *word);
    void *context;
};

/* A Java method, or a stub of the JVM. The texts last as long as the reader, and equal names have
 * equal pointers. */
struct hotspot_frame {
    const char *name; /* java.io.File.getCanonicalPath */
    const char *file; /* java/io/File.java, or NULL */
    uint32_t line;    /* 0 if it is unknown */
};

struct hotspot;

/* Tells whether a library of this path may be HotSpot. */
bool hotspot_is_library(const char *path);

/* `library` is the file of libjvm.so or jvm.dll, and is not kept. The JVM need not have started.
 * Returns NULL if the file is not HotSpot's for x86-64, or without memory. */
struct hotspot *hotspot_create(struct span library, uint64_t bias, struct hotspot_memory memory);
void hotspot_destroy(struct hotspot *hotspot);

/* Tells whether the JVM has proved to be a version that the reader does not know. */
bool hotspot_is_unknown(const struct hotspot *hotspot);

/* Tells whether an address lies in the code that the JVM generates. */
bool hotspot_holds(struct hotspot *hotspot, uint64_t pc);

/* Unwinds one machine frame of such code. It appends that frame's methods to `frames`, innermost
 * first, and replaces the registers by the caller's. Returns false if the caller cannot be told for
 * certain. The methods that it appended are right even then. */
bool hotspot_step(struct hotspot *hotspot, struct hotspot_registers *registers,
                  struct hotspot_stack stack, struct buffer *frames);

#endif
