#include "core/signatures/watched.h"

#include "core/base/array.h"
#include "core/signatures/types.h"

/* Windows programs import ntdll's functions for locks under the names that lack `Rtl`. */
static const struct watched_function TABLE[] = {
    {"malloc valloc pvalloc mallocx zalloc _aligned_malloc _malloc_base", WATCHED_ALLOCATE, 0, 0, 0,
     NULL},
    {"memalign aligned_alloc", WATCHED_ALLOCATE, 0, 1, 0, NULL},
    {"calloc _calloc_base", WATCHED_ALLOCATE_ARRAY, 0, 0, 0, NULL},
    {"posix_memalign", WATCHED_ALLOCATE_INTO, 0, 2, 0, NULL},
    {"realloc rallocx _aligned_realloc _realloc_base", WATCHED_REALLOCATE, 0, 1, 0, NULL},
    {"free cfree free_sized dallocx sdallocx _aligned_free _free_base", WATCHED_FREE, 0, 0, 0,
     NULL},
    {"_Znwm _Znam _ZnwmSt* _ZnamSt* _ZnwmRKSt* _ZnamRKSt* _Znwy _Znay ??2@YAPEAX_K@Z "
     "??_U@YAPEAX_K@Z",
     WATCHED_NEW, 0, 0, 0, NULL},
    {"_ZdlPv _ZdaPv _ZdlPvm* _ZdaPvm* _ZdlPvSt* _ZdaPvSt* _ZdlPvy _ZdaPvy ??3@YAXPEAX@Z "
     "??3@YAXPEAX_K@Z",
     WATCHED_DELETE, 0, 0, 0, NULL},
    {"mmap mmap64", WATCHED_MAP, 0, 1, 0, NULL},
    {"mremap", WATCHED_REMAP, 0, 2, 0, NULL},
    {"munmap", WATCHED_UNMAP, 0, 1, 0, NULL},

    {"pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock", WATCHED_LOCK, 0, 0, 0,
     "pthread_mutex_trylock"},
    {"pthread_rwlock_rdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock", WATCHED_LOCK, 0,
     0, 0, "pthread_rwlock_tryrdlock"},
    {"pthread_rwlock_wrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock", WATCHED_LOCK, 0,
     0, 0, "pthread_rwlock_trywrlock"},
    {"RtlEnterCriticalSection EnterCriticalSection", WATCHED_LOCK, 0, 0, 0,
     "RtlTryEnterCriticalSection"},
    {"RtlAcquireSRWLockExclusive AcquireSRWLockExclusive", WATCHED_LOCK, 0, 0, 0,
     "RtlTryAcquireSRWLockExclusive"},
    {"RtlAcquireSRWLockShared AcquireSRWLockShared", WATCHED_LOCK, 0, 0, 0,
     "RtlTryAcquireSRWLockShared"},
    {"pthread_mutex_trylock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock "
     "RtlTryEnterCriticalSection TryEnterCriticalSection RtlTryAcquireSRWLock* TryAcquireSRWLock*",
     WATCHED_TRY_LOCK, 0, 0, 0, NULL},
    {"pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait RtlSleepConditionVariable* "
     "SleepConditionVariable*",
     WATCHED_RETAKE, 1, 0, 0, NULL},
    {"pthread_rwlock_unlock RtlReleaseSRWLockShared", WATCHED_UNLOCK, 0, 0, 0, NULL},

    {"read write pread pread64 pwrite pwrite64 readv writev preadv preadv64 pwritev pwritev64 "
     "preadv2 preadv64v2 pwritev2 pwritev64v2 recv recvfrom recvmsg send sendto sendmsg sendfile "
     "sendfile64 __read_nocancel __write_nocancel __read_chk __recv_chk",
     WATCHED_TRANSFER, 0, 0, 0, NULL},
    {"copy_file_range splice", WATCHED_TRANSFER, 2, 0, 0, NULL},
    {"ReadFile WriteFile", WATCHED_TRANSFER_INTO, 0, 3, true, NULL},
    {"WSARecv WSASend", WATCHED_TRANSFER_INTO, 0, 3, 0, NULL},
    {"fsync fdatasync FlushFileBuffers", WATCHED_FLUSH, 0, 0, 0, NULL},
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
