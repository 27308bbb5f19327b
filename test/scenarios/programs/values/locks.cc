// Waits for locks that other threads hold, and prints how long by its own clock. With an argument,
// two threads run into a deadlock instead.
#include "../program.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <unistd.h>

std::mutex ledger_lock, idle_lock;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static std::atomic<int> stage;

static void await_stage(int wanted)
{
    while (stage < wanted)
        sleep_ns(MS);
}

extern "C" {
NOINLINE void audit(void)
{
    std::lock_guard<std::mutex> guard(ledger_lock);
    stage++;
    await_stage(2);
    sleep_ns(100 * MS);
}

NOINLINE long long post(void)
{
    stage++;
    long long start_ns = now_ns();
    std::lock_guard<std::mutex> guard(ledger_lock);
    return now_ns() - start_ns;
}

NOINLINE void rewrite(void)
{
    pthread_rwlock_wrlock(&table_lock);
    stage++;
    await_stage(4);
    sleep_ns(100 * MS);
    pthread_rwlock_unlock(&table_lock);
    WORK();
}

NOINLINE void look_up(void)
{
    stage++;
    pthread_rwlock_rdlock(&table_lock);
    pthread_rwlock_unlock(&table_lock);
    WORK();
}

NOINLINE void idle(void)
{
    std::condition_variable never;
    std::unique_lock<std::mutex> guard(idle_lock);
    never.wait_for(guard, std::chrono::milliseconds(20));
}

NOINLINE void take_both(std::mutex *first, std::mutex *second)
{
    first->lock();
    stage++;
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
    });
    await_stage(1);
    printf("%lld\n", post());
    await_stage(3);
    look_up();
    holder.join();
    idle();
}
