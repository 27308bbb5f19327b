# What the manual's pages take for granted: the reader's programs, files and traces.
# shellcheck shell=bash
: "${checkout:?}" "${build:?}" "${common:?}"

# Made once for all pages. The trace lasts over 2.1 s, the end of the latest window that a page asks for.
make_common_files() {
    cp "$checkout/test/consumers/docs/app.c" .
    cc -O2 -g -finstrument-functions app.c -ltrace -o app
    ./app 750
    mkdir old ranks
    for copy in server old/app; do cp app $copy; done
    for copy in old.trc new.trc ranks/0.trc ranks/1.trc; do TRACE_OUT=$copy ./app; done
    trace-analyze old.trc -o baseline.json
    echo 'parse_*' >parser.txt
    ln -s "$checkout/examples" examples
}

# The page's next command may look at the server at once.
await_server() {
    until trace-ctl stacks $! 2>/dev/null | grep handle_order; do
        kill -0 $!
        sleep 0.05
    done
}

first_moment() {
    trace-analyze --slowest handle_order --top 1 | awk '$1 == "from" { print $2 }'
}

prepare_languages() {
    JAVA_HOME=${JAVA_HOME:-$(dirname "$(dirname "$(realpath "$(command -v javac)")")")}
    cp -r "$checkout"/examples/{jni/codec.c,pascal/invoices.pas} "$build/examples/jni/com" .
    export CLASSPATH=.:${stage:?}/share/java/trace.jar
}

prepare_unit_tests() {
    cp "$checkout/test/consumers/docs/parser_test.c" .
    echo >parser.c
}

use_order_server() {
    cp --remove-destination "$build/examples/orders/orders-server" server
    cp --remove-destination "$build/examples/orders/orders-client" client
}

# Prints the port of the order server that was started last, once the server listens.
await_port() {
    until grep -o '[0-9]*$' port; do
        kill -0 $!
        sleep 0.05
    done
}

# More ranks than cores, which talk through shared memory only and yield while they wait.
mpirun() {
    command mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 \
        --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 \
        --mca orte_tmpdir_base "$PWD" "$@"
}

# Stands in for Slurm. It runs the last argument at once, for each task of an array.
sbatch() {
    local tasks=1 task
    [[ $* =~ --array=1-([0-9]+) ]] && tasks=${BASH_REMATCH[1]}
    for ((task = 1; task <= tasks; task++)); do
        SLURM_ARRAY_TASK_ID=$task sh -c "${*: -1}" >&2 || return
    done
    echo 1
}

expect_status() {
    local status=0
    (ulimit -c 0 && "${@:2}") || status=$?
    [ $status = "$1" ]
}
