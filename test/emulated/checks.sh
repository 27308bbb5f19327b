#!/bin/busybox sh
# The first process of the emulated machine. It runs the checks as an ordinary user, to whom
# Debian's kernel forbids perf events, and then as root.
# shellcheck shell=dash
if [ $$ = 1 ]; then
    /bin/busybox --install -s /bin
    mount -t proc proc /proc
    mount -t devtmpfs dev /dev
    chmod 1777 /tmp
    chown 2000 /bin/execs && chmod 4755 /bin/execs
    su user -c /init && rm /tmp/* && /init && echo "all checks passed"
    poweroff -f
fi
cd /tmp || exit
failed=0

# Expects all time of a thread to be on stacks that end as the pattern says.
expect() {
    trace-analyze samples.trc --thread="$1" --format folded 2>/dev/null >stacks
    if [ ! -s stacks ] || grep -vE "^[^;(]+;[^;(]+;run_shape;$2 [0-9]+$" stacks; then
        echo "FAILED: $1 is not always on $2"
        failed=1
    fi
}

expect_both() {
    expect "$1" "$2"
    expect "-$1" "$2;epoll_p?wait;sys_epoll_pwait"
}

names="handler other-stack callback deep alloca inlining"
mkfifo input
# shellcheck disable=SC2046
shapes vdso $(for name in $names; do echo "-$name $name"; done) <input >output &
exec 3>input
until [ -s output ]; do sleep 1; done
trace-ctl sample $! --for 3s --rate 100 -o samples.trc 2>message
exec 3>&-
wait
cat message
case $(id -u) in
0) grep -q "with perf events" message || failed=1 ;;
*) grep -q "with ptrace" message || failed=1 ;;
esac
expect_both handler "in_handler;.*;handle;stand"
expect_both other-stack "on_other_stack;.*;handle;stand"
expect_both callback "in_callback;.*qsort.*;compare;stand"
expect_both deep "deep;(descend;){100}stand"
expect_both alloca "with_alloca;stand"
expect_both inlining "inlining;outer;inner;stand"
expect vdso "in_vdso(;.*)?"

trace-ctl sample --rate 100 --format folded -- cycle 2000 100000 first kernel asleep >stacks
for stack in "main;first;work_until" "main;kernel;getrandom" "main;asleep;.*;sys_clock_nanosleep"; do
    grep -q "^_start;.*$stack" stacks || { echo "FAILED: no $stack" && failed=1; }
done

# Each program fails if it notices a stop. Root's sampler makes few.
unnoticed() {
    sleep 5 | trace-ctl sample --rate 500 -o samples.trc -- "$@" || { echo "FAILED: $1" && failed=1; }
}
unnoticed restless
if [ "$(id -u)" != 0 ]; then
    unnoticed transfers
    unnoticed interrupted
    unnoticed /bin/execs 20 privileged
fi
exit $failed
