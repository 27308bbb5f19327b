#!/bin/bash
# seeds.sh BUILD TARGET: writes a target's first inputs into the current folder, with those that
# once made it fail. The status is 77 if a tool for that is missing.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..") build=$1 target=$2
samples=$root/test/samples

require() {
    hash "$@" || exit 77
}

four_bytes() {
    printf '%b' "$(printf '\\x%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) 0)"
}

seed_trace() {
    for file in "$samples"/*.trc; do
        "$build/test/plain-trace" <"$file" >"plain-${file##*/}"
    done
    cp "$samples"/*.trc .
}

seed_live() {
    for file in "$samples"/*.live; do
        four_bytes "$(stat -c %s "${file%.live}")" | cat - "${file%.live}" "$file" >"${file##*/}"
    done
}

seed_elf() {
    echo 'static int f(void) { return 1; } int main(void) { return f(); }' |
        cc -x c - -shared -nostdlib -Wl,--build-id,-z,max-page-size=16,-z,noseparate-code -o small.so
}

seed_pe() {
    require clang lld-link x86_64-w64-mingw32-gcc
    local code='static int f(int x) { return x; } __declspec(dllexport) int g(void) { return f(1); }'
    clang --target=x86_64-windows-msvc -g -x c++ - -c -o small.obj <<<"$code"
    lld-link /dll /noentry /debug small.obj
    x86_64-w64-mingw32-gcc -x c - -shared -nostdlib -Wl,-e,0 -o coff.dll <<<"$code"
    rm -f small.obj small.lib
}

seed_map() {
    require clang lld-link ld.lld ld.gold
    local code='static int f(int x) { return x; } int g(void) { return f(1); }'
    cc -x c++ - -c -ffunction-sections -o small.o <<<"$code"
    ld.gold -shared small.o -Map=gold.map -o small
    ld.lld -shared small.o -Map=lld.map -o small
    clang --target=x86_64-windows-msvc -x c++ - -c -o small.o <<<"$code"
    lld-link /dll /noentry small.o /map:link.map /out:small
    iconv -t UTF-16 link.map >wide.map
    printf '%s\r\n' ' Start Length Name Class' ' 0001:00401000 00000200H .text CODE' \
        'Detailed map of segments' ' 0001:00000000 00000100 C=CODE S=.text M=A ACBP=A9' \
        ' Address Publics by Name' ' 0001:00000010 A.B' 'Line numbers for A(A.pas) segment .text' \
        ' 31 0001:00000010 32 0001:00000018' >delphi.map
    rm -f small small.o
}

seed_names() {
    # shellcheck disable=SC2016 # the dollar signs belong to the symbols
    for name in '??$f@H$0A@P6AXPEBD@Z@?$B@H@ns@@QEBAHAEAY02H0@Z' '??__E?m@S@@2HA@@YAXXZ' \
        '??R<lambda_1>@?0??main@?A0x1@@YAHXZ@QEBA?A?<auto>@@XZ' '@A@B@$bctr$qqrv' \
        'void (*a::B<const char *,class C>::operator<<<int>(int) const)(char) [clone .cold]' \
        "\`main'::\`2'::<lambda_1>::operator()" 'Java_a_B_c___3BI' \
        '_Z8trailingITnDaLi3EiEiT0_QrQS0__Xplfp_Li1ERSt7same_asIiETSt6vectorIS0_SaIS0_EEE' \
        '_ZN1a9$LT$$uf6$17h0123456789abcdefE' '__a.b_MOD_c' '_QMaSbFcPd'; do
        printf %s "$name" >"$(cksum <<<"$name")"
    done
}

seed_baseline() {
    for format in json csv; do
        for view in function path; do
            "$build/bin/trace-analyze" "$samples/version2.trc" "--by-$view" --percentiles \
                -o "$view.$format"
        done
    done
    tr , ';' <path.csv | iconv -t UTF-16 >spreadsheet.csv
}

seed_patterns() {
    printf 'a::b<int>::c[abi:x]\nmodule:l*;file:*.c;a::?::\\*' >list
    printf '1.5 ms\n\xff\xfea\0*\0\r\0\n\0#\0' >wide
}

seed_rules() {
    for rule in 'calls>+0%' 'main:inclusive>+10%' 'm*:p99>2ms' '*:calls>100' 'exclusive>+1.5us'; do
        printf %s "$rule" >"$(cksum <<<"$rule")"
    done
}

"seed_$target"
if [[ -d $root/test/fuzz/found/$target ]]; then
    cp "$root/test/fuzz/found/$target"/* .
fi
