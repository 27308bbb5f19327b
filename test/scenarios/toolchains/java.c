/* JNI libraries in a real JVM, with and without the agent. The programs are in programs/java/. */
#include "test/scenarios/harness/ctl_support.h"

#include <stdlib.h>
#include <string.h>

SCENARIO_SUITE(java);

#define AGENT "-agentpath:" STAGE "/lib/libtrace-jvmti.so"
#define CLASSES TEST_BUILD_DIR "/test/java:" STAGE "/share/java/trace.jar"
/* Since JDK 24, loading a library draws a warning without this. JDK 11 does not know it. */
#define NATIVE_ACCESS "-XX:+IgnoreUnrecognizedVMOptions --enable-native-access=ALL-UNNAMED"
#define USUAL "gcc -O2 -finstrument-functions"
/* Compiles callers to the end while they wait, so the JIT's code runs however slow the machine. */
#define EAGER_JIT "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=300"

static const char *jdk(void)
{
    const char *folder = getenv("TEST_JDK");
    if (!folder)
        skip("no JDK or no libffi was found");
    return folder;
}

static void build_natives(const char *compiler, const char *libraries)
{
    run_ok("%s -shared -fPIC -I%s/include -I%s/include/linux " PROGRAMS
           "/java/natives.c %s -o libnatives.so",
           compiler, jdk(), jdk(), libraries);
}

/* What -Xcheck:jni finds goes to stdout. */
static struct outcome run_java(const char *environment, const char *options, const char *cases)
{
    return run("%s %s/bin/java -Xcheck:jni -XX:-UsePerfData " NATIVE_ACCESS " -cp " CLASSES
               " -Djava.library.path=. %s t.Cases %s",
               environment, jdk(), options, cases);
}

static void expect_silent(struct outcome outcome, int status)
{
    expect(outcome.status == status && !*outcome.out && !*outcome.err, "status %d, and:\n%s%s",
           outcome.status, outcome.out, outcome.err);
}

static void trace_cases(const char *options, const char *cases)
{
    build_natives(USUAL, LINK_TRACE);
    expect_silent(run_java("", options, cases), 0);
}

/* Calls by path. Names lose their "t.Cases.", and the JDK's methods, which differ between its
 * versions, are left out. */
static json_t *calls_by_path(const json_t *rows)
{
    json_t *paths = json_object(), *calls = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = member_string(row, "function");
        name += strstr(name, "t.Cases.") == name ? strlen("t.Cases.") : 0;
        const char *path =
            json_string_value(json_object_get(paths, json_text(member(row, "parent"))));
        if (strstr(name, "java.") != name && strstr(name, "jdk.") != name)
            path = path ? text("%s;%s", path, name) : name;
        json_object_set_new(paths, json_text(member(row, "id")), json_string(path));
        json_int_t count = member_integer(row, "calls");
        if (count)
            json_object_set_new(
                calls, path,
                json_integer(count + json_integer_value(json_object_get(calls, path))));
    }
    return calls;
}

/* `expected` has a line "COUNT PATH" for every path with calls. */
static void expect_paths(const char *selection, const char *expected)
{
    const json_t *document = report("out.trc --by-path %s", selection);
    /* These functions are tiny, so the hooks may well take most of the time. */
    for (char **warning = text_split(report_warnings(document), "\n"); *warning; warning++)
        expect(text_has(*warning, "overhead is"), "a warning: %s", *warning);
    expect(member_boolean(document, "complete") &&
               strcmp(member_string(document, "ended"), "exit") == 0,
           "the trace did not end cleanly");
    json_t *wanted = json_object(), *found = calls_by_path(member(document, "rows"));
    for (char **line = text_split(expected, "\n"), *path; *line; line++) {
        json_int_t count = strtoll(*line, &path, 10);
        json_object_set_new(wanted, path + 1, json_integer(count));
    }
    expect(json_equal(found, wanted), "the paths are %s", json_dumps(found, JSON_INDENT(1)));
}

static void expect_thread(const char *name)
{
    const json_t *by_thread = report("out.trc --by-thread");
    const json_t *row = report_row(by_thread, "thread", name);
    expect(row && member_integer(row, "calls") > 0, "no calls on a thread '%s'", name);
}

Test(java, entry_points_have_java_names)
{
    trace_cases("", "names");
    expect_paths("", "1 JNI_OnLoad\n2 add\n1 add;sum\n1 é_𝒳\n1 t.Cases$Inner.isSelf\n"
                     "1 twice\n1 rebind\n1 thrice");
    expect(report_row(report("out.trc"), "signature", "t.Cases.add(int[], java.lang.String)"),
           "the overload has no signature");
}

Test(java, settings_take_either_form_of_a_name)
{
    build_natives(USUAL, LINK_TRACE);
    expect_silent(
        run_java("TRACE_INCLUDE='Java_*' TRACE_EXCLUDE='t.Cases.rebind;Java_*__II'", "", "names"),
        0);
    expect_paths("", "1 add\n1 é_𝒳\n1 t.Cases$Inner.isSelf");
}

Test(java, threads_with_compiled_callers)
{
    trace_cases(EAGER_JIT, "threads");
    expect_paths("", "1 JNI_OnLoad\n80000 add\n80000 add;sum");
    expect_thread("worker-0");
    expect_thread("worker-3");
}

Test(java, callbacks_and_exceptions_under_every_hook)
{
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        build_natives(text("%s %s %s", variant->cc, variant->flags, variant->hooks), LINK_TRACE);
        expect_silent(run_java("", EAGER_JIT, "callbacks exceptions"), 0);
        expect_paths("", "1 JNI_OnLoad\n1000 descend\n1000 descend;call_back\n"
                         "1000 descend;call_back;descend\n"
                         "1000 descend;call_back;descend;call_back\n"
                         "1000 descend;call_back;descend;call_back;descend\n"
                         "1 runNativeThread\n1 native_thread\n2 native_thread;call_back\n"
                         "2 native_thread;call_back;descend\n"
                         "1000 relay\n1000 relay;fail\n1000 add\n1000 add;sum");
    }
}

Test(java, system_exit_below_a_native_frame)
{
    build_natives(USUAL, LINK_TRACE);
    expect_silent(run_java("", "", "exit"), 3);
    expect_paths("", "1 JNI_OnLoad\n1 exitFromCallback\n1 add\n1 add;sum");
    expect_silent(run_java("", AGENT, "exit"), 3);
    expect_paths("", "1 JNI_OnLoad\n1 main;exitFromCallback\n1 lambda$exit$0;add\n"
                     "1 lambda$exit$0;add;sum");
}

Test(java, labels_do_nothing_without_the_agent)
{
    build_natives(USUAL, LINK_TRACE);
    struct outcome outcome = run_java("", "", "labels");
    expect_quiet(outcome);
    expect(strcmp(outcome.out, "false\n") == 0, "the output is %s", outcome.out);
    expect_paths("", "1 JNI_OnLoad\n5 add\n5 add;sum");
}

Test(java, agent_names_registered_natives)
{
    trace_cases(AGENT, "names");
    expect_paths("", "1 JNI_OnLoad\n2 main;names;add\n1 main;names;add;sum\n1 main;names;é_𝒳\n"
                     "1 main;names;t.Cases$Inner.isSelf\n1 main;names;rebind\n"
                     "2 main;names;registered\n1 main;names;registered;twice\n"
                     "1 main;names;registered;thrice");
}

/* Clang's code, unlike GCC's, relies on how the caller extended narrow arguments. */
Test(java, agent_keeps_arguments_and_results)
{
    build_natives("clang -O2 -finstrument-functions", LINK_TRACE);
    expect_silent(run_java("", AGENT " " EAGER_JIT, "values"), 0);
    expect_paths("", "1 JNI_OnLoad\n1000 main;values;describe\n1000 main;values;half\n"
                     "1000 main;values;third\n1000 main;values;narrow\n1000 main;values;widen");
}

Test(java, agent_shows_callers_that_the_jit_inlined)
{
    trace_cases(AGENT " " EAGER_JIT, "threads");
    expect_paths("", "1 JNI_OnLoad\n80000 work;hot;add\n80000 work;hot;add;sum");
    const json_t *by_function = report("out.trc");
    expect(report_row(by_function, "function", "java.lang.Thread.run"), "the root is missing");
}

Test(java, agent_adds_only_the_new_callers_in_a_callback)
{
    trace_cases(AGENT " " EAGER_JIT, "callbacks exceptions");
    expect_paths("",
                 "1 JNI_OnLoad\n1000 main;callbacks;descend\n"
                 "1000 main;callbacks;descend;call_back\n"
                 "1000 main;callbacks;descend;call_back;ascend;descend\n"
                 "1000 main;callbacks;descend;call_back;ascend;descend;call_back\n"
                 "1000 main;callbacks;descend;call_back;ascend;descend;call_back;ascend;descend\n"
                 "1 main;callbacks;runNativeThread\n1 native_thread\n2 native_thread;call_back\n"
                 "1 native_thread;call_back;ascend;descend\n1 native_thread;call_back;descend\n"
                 "1000 main;exceptions;relay\n1000 main;exceptions;relay;failInCallback;fail\n"
                 "1000 main;exceptions;add\n1000 main;exceptions;add;sum");
}

Test(java, agent_marks_where_it_cuts_a_deep_stack)
{
    trace_cases(AGENT "=depth=5", "deep");
    expect_paths("--exclude sum",
                 "1 JNI_OnLoad\n1 main;recurse;recurse;recurse;recurse;add\n"
                 "2 (more Java callers);recurse;recurse;recurse;recurse;recurse;add");
}

Test(java, agent_survives_a_stack_overflow)
{
    trace_cases(AGENT " -Xss512k", "overflow");
    verify("out.trc", "path t.Cases.overflow;t.Cases.add 1\nended exit");
}

Test(java, agent_gives_threads_their_whole_names)
{
    trace_cases(AGENT, "thread-names");
    expect_thread("a name of more than 15 bytes: é𝒳\ufffd\ufffd");
    expect_thread("renamed after its last native call");
    expect_thread("renamed by another thread");
}

Test(java, agent_takes_labels)
{
    build_natives(USUAL, LINK_TRACE);
    struct outcome outcome = run_java("", AGENT, "labels");
    expect_quiet(outcome);
    expect(strcmp(outcome.out, "true\n") == 0, "the output is %s", outcome.out);
    expect_paths("", "1 JNI_OnLoad\n5 main;labels;add\n5 main;labels;add;sum");
    expect_paths("--label request=é𝒳", "1 main;labels;add\n1 main;labels;add;sum");
    expect_paths("--label request=second", "2 main;labels;add\n2 main;labels;add;sum");
    expect(!report_total(report("out.trc --label request=cleared"), "sum", "calls"),
           "a label outlived its clearing");
}

Test(java, agent_leaves_other_libraries_alone)
{
    build_natives("gcc -O2", "");
    expect_silent(run_java("", AGENT, "names"), 0);
    expect(!file_exists("out.trc"), "there is a trace of nothing");
}

Test(java, agent_finds_a_library_that_was_not_linked)
{
    build_natives(USUAL, "");
    expect_silent(run_java("LD_PRELOAD=" STAGE "/lib/libtrace.so.1", AGENT, "threads"), 0);
    expect_paths("", "1 JNI_OnLoad\n80000 work;hot;add\n80000 work;hot;add;sum");
}

Test(java, agent_given_twice_and_with_a_bad_option)
{
    build_natives(USUAL, LINK_TRACE);
    expect_one_line(run_java("", AGENT " " AGENT "=depth=0", "exceptions"), "depth=0");
    verify("out.trc", "path t.Cases.main;t.Cases.relay 1000");
}

Test(java, agent_with_tracing_off)
{
    build_natives(USUAL, LINK_TRACE);
    expect_silent(run_java("TRACE_MODE=off", AGENT, "names callbacks thread-names"), 0);
    expect(!file_exists("out.trc"), "there is a trace");
}

static void run_hooked(const char *modules, const char *options, const char *program)
{
    expect_quiet(run(CTL " run %s -- %s/bin/java -XX:-UsePerfData -cp " CLASSES " %s %s", modules,
                     jdk(), options, program));
}

Test(java, run_shows_the_jdk_s_own_functions_under_their_callers)
{
    run_hooked("--module 'libjava*'", AGENT " -Xcheck:jni -Dsun.io.useCanonCaches=false",
               "t.Sampled resolve 100");
    const json_t *paths = calls_by_path(member(report("out.trc --by-path"), "rows"));
    const char *path = "t.Sampled.main;t.Sampled.work;t.Sampled.resolve;JDK_Canonicalize;realpath";
    expect(json_integer_value(json_object_get(paths, path)) == 100, "%s", json_text(paths));
    const char *folded = run_ok(ANALYZE " out.trc --format folded").out;
    expect(text_has(folded, "t.Sampled.resolve;java.io.File.getCanonicalPath;"
                            "java.io.UnixFileSystem.canonicalize;"
                            "java.io.UnixFileSystem.canonicalize0;JDK_Canonicalize;realpath "),
           "%s", folded);
}

/* The function behind Runtime.gc only jumps to JVM_GC, which then waits for another thread. */
Test(java, run_times_a_native_method_that_ends_in_a_jump)
{
    run_hooked("--module 'libjava*'", AGENT, "t.Sampled churn 1");
    const json_t *functions = report("out.trc");
    expect(report_total(functions, "JVM_GC", "calls") == 1 &&
               report_total(functions, "JVM_GC", "waiting_ns") > 0,
           "%s", json_text(report_row(functions, "function", "JVM_GC")));
    expect(text_has(run_ok(ANALYZE " out.trc --info").out, "0 repairs, 0 stray exits, 0 switches"),
           "the stack was repaired");
}

Test(java, run_without_the_agent_gives_such_a_method_none_of_java_s_time)
{
    run_hooked("--module 'libjava*'", "", "t.Sampled churn 1");
    const json_t *functions = report("out.trc");
    const char *warnings = report_warnings(functions);
    expect(report_total(functions, "JVM_GC", "calls") == 1 &&
               report_total(functions, "JVM_GC", "blocked_ns") == 0,
           "%s", json_text(report_row(functions, "function", "JVM_GC")));
    expect(text_has(warnings, "load the agent") && !text_has(warnings, "guessed"), "%s", warnings);
}

/* As it starts, the JVM makes its generated code fault, and handles the signal. */
Test(java, run_hooks_the_jvm_itself)
{
    run_hooked("--module 'libjvm*'", "-Xint", "t.Sampled resolve 1");
    const json_t *functions = report("out.trc");
    expect(report_total(functions, "JNI_CreateJavaVM", "calls") == 1 &&
               report_total(functions, "JVM_handle_linux_signal", "calls") > 0,
           "the JVM's functions are missing");
    expect(!text_has(report_warnings(functions), "guessed"), "%s", report_warnings(functions));
}
