#include "tools/analysis/report/rounds.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/sources/debug_info/binary.h"

/* Criterion runs each test in a process that has this as its argv[0]. */
static const char TEST_COMMAND[] = "boxfort-worker";

struct family {
    const char *program, *test;
    uint64_t last_rank;
    size_t round;
};

struct grouping {
    struct keyed_table pids, families, runs_of_program;
    /* Both map to the run id of a test runner's first test. */
    struct keyed_table runners, joined_runs;
    struct buffer key;
};

static struct family *family_of(struct grouping *grouping, const struct round_member *all,
                                size_t index)
{
    uint64_t run = all[index].run_id;
    const uint64_t *joined = keyed_table_find(&grouping->joined_runs, KEY_OF_ID(run));
    uint64_t key[] = {joined ? *joined : run, run ? 0 : index};
    return keyed_table_put(&grouping->families, (struct span){key, sizeof key});
}

/* Returns the name by which a Criterion test is recognized in another run, which is its trace's
 * name. Returns "" if that name contains the pid, and NULL if the process is no test. */
static const char *test_of(const struct round_member *round_member)
{
    if (!round_member->is_first || !round_member->run_id || !round_member->command ||
        strcmp(round_member->command, TEST_COMMAND) != 0)
        return NULL;
    char pid[sizeof "18446744073709551615."];
    snprintf(pid, sizeof pid, "%" PRIu64 ".", round_member->pid);
    const char *name = path_base_name(round_member->file), *found = strstr(name, pid);
    return found && (found == name || !strchr("0123456789", found[-1])) ? "" : name;
}

/* Makes all tests of one runner a single run. The runner writes no trace, so it is known only as
 * the tests' parent. The folder is part of the key because pids repeat from one container to the
 * next. */
static bool join_test(struct grouping *grouping, const struct round_member *test)
{
    grouping->key.bytes = 0;
    buffer_put(&grouping->key, &test->parent_pid, sizeof test->parent_pid);
    buffer_put(&grouping->key, test->file, (size_t)(path_base_name(test->file) - test->file));
    uint64_t *first = keyed_table_put(&grouping->runners, buffer_span(&grouping->key));
    uint64_t *joined = keyed_table_put(&grouping->joined_runs, KEY_OF_ID(test->run_id));
    if (!first || !joined)
        return false;
    *joined = *first = *first ? *first : test->run_id;
    return true;
}

static bool find_firsts(struct grouping *grouping, struct round_member *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t key[] = {all[i].run_id, all[i].rank, all[i].pid};
        if (!keyed_table_put(&grouping->pids, (struct span){key, sizeof key}))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key[] = {all[i].run_id, all[i].rank, all[i].parent_pid};
        all[i].is_first = !all[i].run_id || all[i].pid == all[i].parent_pid ||
                          !keyed_table_find(&grouping->pids, (struct span){key, sizeof key});
        if (test_of(&all[i]) && !join_test(grouping, &all[i]))
            return false;
    }
    return true;
}

static const char *lesser(const char *a, const char *b)
{
    return !a || (b && strcmp(b, a) < 0) ? b : a;
}

/* After an exec, two programs both count as the first of a run. Choosing the name that sorts first
 * gives every repetition of that run the same name. */
static bool name_families(struct grouping *grouping, const struct round_member *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct family *family = family_of(grouping, all, i);
        if (!family)
            return false;
        if (all[i].is_first)
            family->program = lesser(family->program, path_base_name(all[i].program));
        family->last_rank = all[i].rank > family->last_rank ? all[i].rank : family->last_rank;
        family->test = lesser(family->test, test_of(&all[i]));
    }
    return true;
}

static struct rounds number_families(struct grouping *grouping)
{
    for (size_t i = 0; i < grouping->families.count; i++) {
        struct family *family = keyed_table_item(&grouping->families, i);
        grouping->key.bytes = 0;
        append_format(&grouping->key, "%s%s%s", family->program ? family->program : "",
                      family->test ? "/" : "", family->test ? family->test : "");
        buffer_put(&grouping->key, &family->last_rank, sizeof family->last_rank);
        size_t *runs = keyed_table_put(&grouping->runs_of_program, buffer_span(&grouping->key));
        if (!runs || grouping->key.failed)
            return (struct rounds){0};
        family->round = (*runs)++;
    }
    struct rounds rounds = {1, grouping->runs_of_program.count};
    for (size_t i = 0; i < rounds.programs; i++) {
        size_t runs = *(size_t *)keyed_table_item(&grouping->runs_of_program, i);
        rounds.count = i == 0 || runs == rounds.count ? runs : 1;
    }
    return rounds;
}

struct rounds assign_rounds(struct round_member *round_members, size_t count)
{
    struct grouping grouping = {KEYED_TABLE_OF(bool), KEYED_TABLE_OF(struct family),
                                KEYED_TABLE_OF(size_t), KEYED_TABLE_OF(uint64_t),
                                .joined_runs = KEYED_TABLE_OF(uint64_t)};
    struct rounds rounds = {0};
    if (find_firsts(&grouping, round_members, count) &&
        name_families(&grouping, round_members, count))
        rounds = number_families(&grouping);
    for (size_t i = 0; i < count; i++)
        round_members[i].round =
            rounds.count > 1 ? family_of(&grouping, round_members, i)->round : 0;
    keyed_table_deinit(&grouping.pids);
    keyed_table_deinit(&grouping.families);
    keyed_table_deinit(&grouping.runs_of_program);
    keyed_table_deinit(&grouping.runners);
    keyed_table_deinit(&grouping.joined_runs);
    buffer_deinit(&grouping.key);
    return rounds;
}

struct round_member *list_round_members(const struct profile *profile, struct rounds *rounds)
{
    struct round_member *all = calloc(profile->process_count + 1, sizeof *all);
    for (size_t i = 0; all && i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];
        all[i] =
            (struct round_member){process->program,
                                  process->run_id,
                                  process->pid,
                                  process->parent_pid,
                                  process->file,
                                  .command = process->argument_count ? process->arguments[0] : NULL,
                                  .rank = process->rank.number};
    }
    *rounds = all ? assign_rounds(all, profile->process_count) : (struct rounds){0};
    if (rounds->count)
        return all;
    free(all);
    return NULL;
}

size_t count_runs(const struct profile *profile)
{
    struct rounds rounds;
    free(list_round_members(profile, &rounds));
    return rounds.count;
}
