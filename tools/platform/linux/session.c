/* Implements the part of system.h that faces the user on Linux: arguments, the terminal and
 * interruptions. */
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "tools/platform/clock.h"
#include "tools/platform/system.h"

static void do_nothing(int number)
{
    (void)number;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Windows changes it. */
bool system_start(int *argc, char ***argv)
{
#ifdef M_MMAP_THRESHOLD
    /* By default glibc raises this threshold as the program runs, up to 32 MiB. Large arrays would
     * then come from its heap, and stay resident after they are freed. */
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
#endif
    (void)argc, (void)argv;
    /* Only the character set is taken from the locale, because numbers must look the same
     * everywhere. */
    setlocale(LC_CTYPE, "");
    /* With this signal caught, a limit on file size gives a write error with a message, as a full
     * disk does. Ignoring it would pass on to a command that the tool starts. */
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Windows changes it. */
void system_tidy_path(char *path)
{
    (void)path;
}

void system_expand_path(const char *argument, struct buffer *paths)
{
    buffer_put(paths, (const void *)&argument, sizeof argument);
}

struct system_terminal system_terminal_of(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        size = (struct winsize){0};
    return (struct system_terminal){size.ws_col, size.ws_row, .takes_escapes = true,
                                    .takes_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0};
}

int system_character_columns(uint32_t code)
{
    return wcwidth((wchar_t)code);
}

struct host_name system_host_name(void)
{
    struct host_name name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

unsigned system_processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    (void)number;
    interrupted = true;
}

void system_catch_interruptions(void)
{
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool system_was_interrupted(void)
{
    return interrupted;
}

void system_sleep_until(uint64_t monotonic_ns)
{
    static _Thread_local bool is_punctual;
    if (!is_punctual)
        prctl(PR_SET_TIMERSLACK, 1UL);
    is_punctual = true;
    struct timespec end = {(time_t)(monotonic_ns / NS_PER_S), (long)(monotonic_ns % NS_PER_S)};
    while (!interrupted && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}
