// Captures, zones and labels that end with their scope, for C++11 and later. Nothing here is
// instrumented, or uses a template of the standard library that could be.
#ifndef TRACE_TRACE_HPP
#define TRACE_TRACE_HPP

#include <iosfwd>
#include <stdlib.h>
#include <string.h>

#include "trace.h"

#if defined __GNUC__ || defined __clang__
#define TRACE_UNSEEN __attribute__((always_inline, no_instrument_function)) inline
#define TRACE_COPY __builtin_memcpy
#else
#define TRACE_UNSEEN __forceinline
#define TRACE_COPY memcpy
#endif

namespace trace
{

enum threads { this_thread, all_threads };

// A capture that begins when it is constructed. <trace/capture.h> describes what the members do.
class capture
{
  public:
    TRACE_UNSEEN explicit capture(threads which = this_thread) noexcept
        : handle(which == all_threads ? trace_capture_begin_all_threads() : trace_capture_begin())
    {
    }
    TRACE_UNSEEN capture(capture &&other) noexcept : handle(other.handle)
    {
        other.handle = nullptr;
    }
    TRACE_UNSEEN capture &operator=(capture &&other) noexcept
    {
        if (this != &other) {
            trace_capture_destroy(handle);
            handle = other.handle;
            other.handle = nullptr;
        }
        return *this;
    }
    TRACE_UNSEEN ~capture()
    {
        trace_capture_destroy(handle);
    }

    TRACE_UNSEEN void end() noexcept
    {
        trace_capture_end(handle);
    }

    TRACE_UNSEEN int64_t calls(const char *name) const noexcept
    {
        return trace_capture_calls(handle, name);
    }
    TRACE_UNSEEN int64_t allocations(const char *name = nullptr) const noexcept
    {
        return trace_capture_allocations(handle, name);
    }
    TRACE_UNSEEN int64_t allocated_bytes(const char *name = nullptr) const noexcept
    {
        return trace_capture_allocated_bytes(handle, name);
    }
    TRACE_UNSEEN int64_t inclusive_ns(const char *name) const noexcept
    {
        return trace_capture_inclusive_ns(handle, name);
    }
    TRACE_UNSEEN int64_t exclusive_ns(const char *name) const noexcept
    {
        return trace_capture_exclusive_ns(handle, name);
    }
    TRACE_UNSEEN int64_t min_ns(const char *name) const noexcept
    {
        return trace_capture_min_ns(handle, name);
    }
    TRACE_UNSEEN int64_t median_ns(const char *name) const noexcept
    {
        return trace_capture_median_ns(handle, name);
    }
    TRACE_UNSEEN int64_t max_ns(const char *name) const noexcept
    {
        return trace_capture_max_ns(handle, name);
    }

    TRACE_UNSEEN const char *error() const noexcept
    {
        return trace_capture_error(handle);
    }
    TRACE_UNSEEN void print(FILE *file = stdout) const
    {
        trace_capture_print(handle, file);
    }
    TRACE_UNSEEN trace_capture *get() const noexcept
    {
        return handle;
    }

  private:
    trace_capture *handle;
};

namespace detail
{

// Storage for text. Short text, which is the usual case, needs no allocation. `data` is null
// without memory.
struct text {
    TRACE_UNSEEN explicit text(size_t bytes) noexcept
        : data(bytes <= sizeof room ? room : static_cast<char *>(malloc(bytes)))
    {
    }
    text(const text &) = delete;
    text &operator=(const text &) = delete;
    TRACE_UNSEEN ~text()
    {
        if (data != room)
            free(data);
    }

    char room[128];
    char *data;
};

} // namespace detail

// Writes error(), if there is one, and then the tree of paths. It is meant for the message of a
// failed assertion.
template <class Traits>
TRACE_UNSEEN std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out,
                                                          const capture &captured)
{
    // The tree of a capture that has not ended may have grown by the second call.
    for (size_t size = 1;;) {
        detail::text tree(size);
        size_t length = tree.data ? trace_capture_format(captured.get(), tree.data, size) : 0;
        if (length < size)
            return out << captured.error() << (*captured.error() ? "\n" : "")
                       << (tree.data ? tree.data : "out of memory\n");
        size = 2 * length;
    }
}

class zone
{
  public:
#if defined _MSC_VER && !defined TRACE_DISABLE
    // These are defined in trace.dll. MSVC's debug builds would put hooks in an inline constructor,
    // and the zone would end when the constructor returned.
    explicit zone(const char *name) noexcept;
    ~zone();
#else
    TRACE_UNSEEN explicit zone(const char *name) noexcept
    {
        trace_zone_begin(name);
    }
    TRACE_UNSEEN ~zone()
    {
        trace_zone_end();
    }
#endif
    zone(const zone &) = delete;
    zone &operator=(const zone &) = delete;
};

// Sets a label until the end of the scope. The key then gets back the value that an enclosing guard
// gave it, or is cleared. A guard belongs to a thread, so do not hold one across a switch of
// fibers.
class label
{
  public:
#ifdef TRACE_DISABLE
    TRACE_UNSEEN label(const char *, const char *) noexcept
    {
    }
#else
    TRACE_UNSEEN label(const char *key, const char *value) noexcept
        : key_bytes(size_of(key)), value_bytes(size_of(value)), copy(key_bytes + value_bytes),
          outer(innermost())
    {
#ifndef __clang_analyzer__ // it does not see that the destructor takes this back
        innermost() = this;
#endif
        if (!key || !copy.data) {
            key_bytes = 0;
            return;
        }
        TRACE_COPY(copy.data, key, key_bytes);
        TRACE_COPY(copy.data + key_bytes, value ? value : "", value_bytes);
        trace_label(key, value);
    }
    TRACE_UNSEEN ~label()
    {
        innermost() = outer;
        if (!key_bytes)
            return;
        const label *other = outer;
        while (other && (!other->key_bytes || strcmp(other->copy.data, copy.data) != 0))
            other = other->outer;
        trace_label(copy.data,
                    other && other->value_bytes ? other->copy.data + other->key_bytes : nullptr);
    }
#endif
    label(const label &) = delete;
    label &operator=(const label &) = delete;

#ifndef TRACE_DISABLE
  private:
    TRACE_UNSEEN static size_t size_of(const char *text) noexcept
    {
        return text ? strlen(text) + 1 : 0;
    }
    TRACE_UNSEEN static const label *&innermost() noexcept
    {
        static thread_local const label *guard;
        return guard;
    }

    size_t key_bytes, value_bytes;
    detail::text copy;
    const label *outer;
#endif
};

} // namespace trace

#undef TRACE_COPY
#undef TRACE_UNSEEN

#endif
