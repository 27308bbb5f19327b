/* The folder that a test works in. */
#include "scratch.h"

#include <criterion/hooks.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *root, *current;
static bool failed;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
    (void)tests;
    mkdir(SCRATCH, 0755);
    remove_folder(SHARED_OBJECTS);
    mkdir(SHARED_OBJECTS, 0755);
}

static void enter(const char *folder)
{
    cr_assert(mkdir(folder, 0755) == 0 && chdir(folder) == 0, "%s: %s", folder, strerror(errno));
    current = folder;
}

static void clear_settings(void)
{
    for (size_t i = 0; environ[i];) {
        if (strncmp(environ[i], "TRACE_", strlen("TRACE_")) == 0)
            unsetenv(text("%.*s", (int)strcspn(environ[i], "="), environ[i]));
        else
            i++;
    }
}

void scratch_create(void)
{
    root = text(SCRATCH "/%s.%s", criterion_current_test->category, criterion_current_test->name);
    remove_folder(root);
    enter(root);
    clear_settings();
    setenv("LC_ALL", "C", 1);
}

void scratch_destroy(void)
{
    if (!failed)
        remove_folder(root);
}

void skip(const char *reason)
{
    cr_log_warn("%s/%s is skipped: %s", criterion_current_test->category,
                criterion_current_test->name, reason);
    cr_skip_test();
}

void scratch_enter(const char *name)
{
    enter(text("%s/%s", root, name));
    scratch_log(text("cd %s", current));
}

void scratch_log(const char *command)
{
    FILE *log = fopen(text("%s/commands", root), "a");
    cr_assert(log, "%s/commands: %s", root, strerror(errno));
    fprintf(log, "%s\n", command);
    fclose(log);
}

const char *scratch_failure(const char *message)
{
    failed = true;
    /* Criterion drops a message that is much longer. */
    return text("%s: %.1500s", current + strlen(SCRATCH "/"), message);
}
