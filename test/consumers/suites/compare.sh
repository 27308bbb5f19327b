#!/bin/bash
# compare.sh PREFIX FOLDER: runs parts of CPython's and GLib's own tests, plainly and under
# trace-ctl run with all their libraries hooked, and fails if any result differs.
set -euo pipefail
prefix=$1
rm -rf "$2" && mkdir -p "$2/traces" && cd "$2"

python_tests=(test_json test_exceptions test_generators test_struct test_select test_dict test_os
              test_pickletools test_bisect test_contextlib test_ctypes test_mmap test_fork1 test_zlib)
glib_tests=(array-test asyncqueue base64 bookmarkfile bytes checksum closure convert date error hash
            keyfile markup-parse regex signals spawn-singlethread strfuncs string thread tree utf8-misc)

declare -A modules=([python]='*cpython*' [glib]='libg*')

# Each prints a line for every test, with the command's words before its own.
python() {
    "$@" /usr/bin/python3 -m test --junit-xml python.xml "${python_tests[@]}" >python.log 2>&1 || true
    grep -oE '<testcase name="[^"]*"|<(skipped|failure|error)' python.xml
}

glib() {
    for test in "${glib_tests[@]}"; do
        "$@" "/usr/libexec/installed-tests/glib/$test" --seed=R02S00000000000000000000000000000001 \
            2>glib.log || echo "not ok: $test has status $?"
    done | grep -E '^(not )?ok'
}

for suite in ${SUITES:-python glib}; do
    $suite env >"$suite.plain"
    $suite "$prefix/bin/trace-ctl" run --mode summary -o "$PWD/traces/$suite.%p.trc" \
        --module "${modules[$suite]}" -- >"$suite.traced"
    diff "$suite.plain" "$suite.traced"
    echo "$suite: $(grep -c 'testcase\|^ok' "$suite.traced") tests have the same results"
    "$prefix/bin/trace-analyze" traces/"$suite".*.trc --top 1 2>/dev/null | sed -n 1p
done
