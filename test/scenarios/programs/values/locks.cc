// Waits for locks that other threads hold, and prints how long by its own clock. With an argument,
// two threads run into a deadlock instead.
#include "contention.h"

#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <unistd.h>

std::mutex ledger_lock, idle_lock;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static volatile int stage;

SHARED void advance(void)
{
    __atomic_add_fetch(&stage, 1, __ATOMIC_SEQ_CST);
}

static void await_stage(int wanted)
{
    while (stage < wanted)
        sleep_ns(MS);
}

extern "C" {
NOINLINE void audit(void)
{
    static std::mutex others[500];
    std::lock_guard<std::mutex> guard(ledger_lock);
    for (std::mutex &other : others)
        std::lock_guard<std::mutex> brief(other);
    await_waiter(&ledger_lock, sizeof ledger_lock, &stage);
}

NOINLINE long long post(void)
{
    long long start_ns = now_ns();
    std::lock_guard<std::mutex> guard(ledger_lock);
    return now_ns() - start_ns;
}

NOINLINE void rewrite(void)
{
    pthread_rwlock_wrlock(&table_lock);
    await_waiter(&table_lock, sizeof table_lock, &stage);
    pthread_rwlock_unlock(&table_lock);
    WORK();
}

NOINLINE void look_up(void)
{
    pthread_rwlock_rdlock(&table_lock);
    pthread_rwlock_unlock(&table_lock);
    WORK();
}

// Another reader comes and goes during this one's hold.
NOINLINE void scan(void)
{
    pthread_rwlock_rdlock(&table_lock);
    advance();
    await_stage(5);
    await_waiter(&table_lock, sizeof table_lock, &stage);
    pthread_rwlock_unlock(&table_lock);
    WORK();
}

NOINLINE void update(void)
{
    pthread_rwlock_wrlock(&table_lock);
    pthread_rwlock_unlock(&table_lock);
    WORK();
}

NOINLINE void idle(void)
{
    std::condition_variable never;
    std::unique_lock<std::mutex> guard(idle_lock);
    never.wait_for(guard, std::chrono::milliseconds(1));
}

NOINLINE void take_both(std::mutex *first, std::mutex *second)
{
    first->lock();
    advance();
    await_stage(2);
    second->lock();
    WORK();
}
}

int main(int count, char **)
{
    if (count > 1) {
        std::thread(take_both, &ledger_lock, &idle_lock).detach();
        std::thread(take_both, &idle_lock, &ledger_lock).detach();
        await_stage(2);
        puts("stuck");
        fflush(stdout);
        getchar();
        return 0;
    }
    std::thread holder([] {
        pthread_setname_np(pthread_self(), "auditor");
        audit();
        rewrite();
        await_stage(3);
        scan();
    });
    await_stage(1);
    printf("%lld\n", post());
    await_stage(2);
    look_up();
    advance();
    await_stage(4);
    look_up();
    advance();
    await_stage(6);
    update();
    holder.join();
    idle();
}
