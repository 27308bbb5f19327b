// Starts a thread for each argument, which stands on a stack of that shape for ever. It prints a
// line once all do, and ends when its input does. A thread spins, or with `-` before its shape
// waits.
#include "../program.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// A thread stores its id here with no call, which a sample could find it in.
static volatile long standing;
static _Thread_local long own_id;
static _Thread_local int waits;
static volatile int for_ever = 1;
static volatile size_t some_bytes = 1000;

static NOINLINE void stand(void)
{
    int queue = epoll_create1(0);
    standing = own_id;
    while (waits && for_ever)
        CHECK(epoll_wait(queue, &(struct epoll_event){0}, 1, 3600000) == 0);
    while (for_ever)
        WORK();
}

static NOINLINE void handle(int number)
{
    stand();
    KEEP(&number);
}

static NOINLINE void in_handler(void)
{
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL) == 0);
    raise(SIGUSR1);
    WORK();
}

static NOINLINE void on_other_stack(void)
{
    stack_t stack = {.ss_sp = malloc(1 << 17), .ss_size = 1 << 17};
    CHECK(sigaltstack(&stack, NULL) == 0);
    CHECK(sigaction(SIGUSR2,
                    &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK | SA_SIGINFO},
                    NULL) == 0);
    raise(SIGUSR2);
    free(stack.ss_sp);
}

static NOINLINE int compare(const void *a, const void *b)
{
    stand();
    return a < b;
}

static NOINLINE void in_callback(void)
{
    qsort((int[]){2, 1}, 2, sizeof(int), compare);
    WORK();
}

static NOINLINE void in_vdso(void)
{
    standing = own_id;
    while (for_ever)
        now_ns();
}

// The stack is far deeper than what a sample copies.
static NOINLINE void descend(int levels)
{
    char room[4000];
    if (levels)
        descend(levels - 1);
    else
        stand();
    KEEP(room);
}

static NOINLINE void deep(void)
{
    descend(99);
    WORK();
}

// Its frame can be found only by its frame pointer.
static NOINLINE void with_alloca(void)
{
    char *room = alloca(some_bytes);
    KEEP(room);
    stand();
    KEEP(room);
}

static inline __attribute__((always_inline)) void inner(void)
{
    stand(); // the line of inner
    WORK();
}

static inline __attribute__((always_inline)) void outer(void)
{
    inner(); // the line of outer
    WORK();
}

static NOINLINE void inlining(void)
{
    outer(); // the line of inlining
    WORK();
}

static NOINLINE void run_made_code(const char *name, const char *code, size_t bytes)
{
    char path[64];
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, bytes);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "a");
    CHECK(map && fprintf(map, "%lx %zx %s\n", (unsigned long)page, bytes, name) > 0 &&
          fclose(map) == 0);
    ((void (*)(void (*)(void)))page)(stand);
    WORK();
}

// push %rbp; mov %rsp, %rbp; call *%rdi
static NOINLINE void jit(void)
{
    run_made_code("made at run time", "\x55\x48\x89\xe5\xff\xd7", 6);
    WORK();
}

// push $0; xor %ebp, %ebp; call *%rdi
static NOINLINE void lost(void)
{
    run_made_code("without a frame", "\x6a\x00\x31\xed\xff\xd7", 6);
    WORK();
}

static NOINLINE void *run_shape(void *argument)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } SHAPES[] = {
        {"handler", in_handler},
        {"other-stack", on_other_stack},
        {"callback", in_callback},
        {"vdso", in_vdso},
        {"deep", deep},
        {"alloca", with_alloca},
        {"inlining", inlining},
        {"jit", jit},
        {"lost", lost},
    };
    const char *name = argument;
    waits = name[0] == '-';
    own_id = syscall(SYS_gettid);
    pthread_setname_np(pthread_self(), name);
    for (size_t i = 0; i < sizeof SHAPES / sizeof *SHAPES; i++)
        if (strcmp(name + waits, SHAPES[i].name) == 0)
            SHAPES[i].run();
    abort();
}

static int is_asleep(long id)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", id);
    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1 && fclose(file) == 0);
    return state == 'S';
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        standing = 0;
        CHECK(pthread_create(&(pthread_t){0}, NULL, run_shape, argv[i]) == 0);
        while (!standing || (argv[i][0] == '-' && !is_asleep(standing)))
            sleep_ns(MS / 10);
    }
    if (getenv("UNDUMPABLE"))
        prctl(PR_SET_DUMPABLE, 0);
    puts("standing");
    fflush(stdout);
    if (getenv("WITHOUT_MAIN"))
        pthread_exit(NULL);
    while (getchar() != EOF)
        continue;
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
}
