#include "core/signatures/watched.h"

#include "core/base/array.h"
#include "core/signatures/types.h"

/* Windows programs import ntdll's functions for locks under the names that lack `Rtl`. */
static const struct watched_function TABLE[] = {
    {"malloc valloc pvalloc mallocx zalloc _aligned_malloc _malloc_base", .kind = WATCHED_ALLOCATE},
    {"memalign aligned_alloc", WATCHED_ALLOCATE, .amount = 1},
    {"calloc _calloc_base", .kind = WATCHED_ALLOCATE_ARRAY},
    {"posix_memalign", WATCHED_ALLOCATE_INTO, .amount = 2},
    {"realloc rallocx _aligned_realloc _realloc_base", WATCHED_REALLOCATE, .amount = 1},
    {"free cfree free_sized dallocx sdallocx _aligned_free _free_base", .kind = WATCHED_FREE},
    {"_Znwm _Znam _ZnwmSt* _ZnamSt* _ZnwmRKSt* _ZnamRKSt* _Znwy _Znay ??2@YAPEAX_K@Z "
     "??_U@YAPEAX_K@Z",
     .kind = WATCHED_NEW},
    {"_ZdlPv _ZdaPv _ZdlPvm* _ZdaPvm* _ZdlPvSt* _ZdaPvSt* _ZdlPvy _ZdaPvy ??3@YAXPEAX@Z "
     "??3@YAXPEAX_K@Z",
     .kind = WATCHED_DELETE},
    {"mmap mmap64", WATCHED_MAP, .amount = 1},
    {"mremap", WATCHED_REMAP, .amount = 2},
    {"munmap", .kind = WATCHED_UNMAP},

    {"pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock", WATCHED_LOCK,
     .attempt = "pthread_mutex_trylock"},
    {"pthread_rwlock_rdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock", WATCHED_LOCK,
     .is_shared = true, .attempt = "pthread_rwlock_tryrdlock"},
    {"pthread_rwlock_wrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock", WATCHED_LOCK,
     .attempt = "pthread_rwlock_trywrlock"},
    {"RtlEnterCriticalSection EnterCriticalSection", WATCHED_LOCK,
     .attempt = "RtlTryEnterCriticalSection"},
    {"RtlAcquireSRWLockExclusive AcquireSRWLockExclusive", WATCHED_LOCK,
     .attempt = "RtlTryAcquireSRWLockExclusive"},
    {"RtlAcquireSRWLockShared AcquireSRWLockShared", WATCHED_LOCK, .is_shared = true,
     .attempt = "RtlTryAcquireSRWLockShared"},
    {"pthread_rwlock_tryrdlock RtlTryAcquireSRWLockShared TryAcquireSRWLockShared",
     WATCHED_TRY_LOCK, .is_shared = true},
    {"pthread_mutex_trylock pthread_rwlock_trywrlock RtlTryEnterCriticalSection "
     "TryEnterCriticalSection RtlTryAcquireSRWLockExclusive TryAcquireSRWLockExclusive",
     .kind = WATCHED_TRY_LOCK},
    {"pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait RtlSleepConditionVariable* "
     "SleepConditionVariable*",
     WATCHED_RETAKE, .subject = 1},
    {"pthread_rwlock_unlock RtlReleaseSRWLockShared", .kind = WATCHED_UNLOCK},

    {"read write pread pread64 pwrite pwrite64 readv writev preadv preadv64 pwritev pwritev64 "
     "preadv2 preadv64v2 pwritev2 pwritev64v2 recv recvfrom recvmsg send sendto sendmsg sendfile "
     "sendfile64 __read_nocancel __write_nocancel __read_chk __recv_chk",
     .kind = WATCHED_TRANSFER},
    {"copy_file_range splice", WATCHED_TRANSFER, .subject = 2},
    {"ReadFile WriteFile", WATCHED_TRANSFER_INTO, .amount = 3, .success = true},
    {"WSARecv WSASend", WATCHED_TRANSFER_INTO, .amount = 3},
    {"fsync fdatasync FlushFileBuffers", .kind = WATCHED_FLUSH},
};

static bool lists(const char *symbols, struct span symbol)
{
    for (struct cursor list = cursor_over(span_of_text(symbols)); list.left;) {
        struct span item = take_item(&list, ' '), start = symbol;
        if (span_ends_with(item, "*"))
            start = span_slice(symbol, 0, --item.bytes);
        if (span_equal(item, start))
            return true;
    }
    return false;
}

/* Allocators are often built with a prefix, so that they leave the C library's in place. */
const struct watched_function *watched_function_of(struct span symbol)
{
    bool has_prefix = lists("je_* tc_* mi_*", symbol);
    for (size_t i = 0; i < COUNT_OF(TABLE) && (!has_prefix || TABLE[i].kind <= WATCHED_FREE); i++)
        if (lists(TABLE[i].symbols, span_from(symbol, has_prefix ? 3 : 0)))
            return &TABLE[i];
    return NULL;
}

unsigned watched_bit(const struct watched_function *function)
{
    if (function->kind < WATCHED_LOCK)
        return RECORDS_ALLOCATIONS;
    return function->kind < WATCHED_TRANSFER ? RECORDS_LOCKS : RECORDS_IO;
}

bool is_watch_helper(struct span symbol, struct span name, bool is_library_call, bool for_locks)
{
    const struct watched_function *function = watched_function_of(symbol);
    return is_library_call || (function && watched_bit(function) != RECORDS_IO) ||
           (for_locks && lists("std::* __gthread* __glibcxx_* mtx_lock _Mtx_*", name));
}

unsigned watched_bits_of_list(struct span list)
{
    unsigned bits = 0;
    for (size_t start = 0, end = 0; start <= list.bytes; start = ++end) {
        while (end < list.bytes && ((const char *)list.data)[end] != ',')
            end++;
        struct span word = span_slice(list, start, end - start);
        unsigned index = 0;
        while (index < RECORDS_KINDS && !span_equal(word, span_of_text(RECORDS_NAMES[index])))
            index++;
        if (1u << index >= RECORDS_VALUES)
            return 0;
        bits |= 1u << index;
    }
    return bits;
}
