#!/bin/sh
# Puts files under the prefix and lists them there, so that removing them needs no build and no
# second list. packaging/install.mk sets PLACE_PREFIX, PLACE_LIBDIR and PLACE_DESTDIR.
# A FOLDER or FILE is relative to the prefix, and a leading `lib` stands for the library folder.
#
#     place.sh check
#     place.sh copy MODE FOLDER SOURCE...
#     place.sh fill FILE TEMPLATE NAME=VALUE...
#     place.sh gdb-script SOURCE
#     place.sh warn-if-hidden WHAT-THE-LINKER-FINDS
#     place.sh remove
set -eu
umask 022

fail() {
    printf 'trace: %s\n' "$*" >&2
    exit 1
}

# Some shells leave the ~ of PREFIX=~/x alone.
absolute() {
    case $1 in
    /*) set -- "$1" ;;
    \~ | \~/*) set -- "$HOME${1#?}" ;;
    *) set -- "$2/$1" ;;
    esac
    realpath -ms -- "$1" | sed 's|/$||'
}

prefix=$(absolute "${PLACE_PREFIX:-/}" "$PWD")
libdir=$(absolute "${PLACE_LIBDIR:-lib}" "$prefix")
root=$(absolute "${PLACE_DESTDIR:-/}" "$PWD")
manifest=$prefix/share/trace/installed-files

resolve() {
    case $1 in
    lib | lib/*) printf '%s' "$libdir${1#lib}" ;;
    *) printf '%s' "$prefix/$1" ;;
    esac
}

# Debian's libtrace3-dev has a link and an archive where we have linker scripts or an import library.
OUR_MARKS='trace-anchor\|trace\.dll'
is_foreign() {
    case $1 in
    */libtrace.so | */libtrace.a) [ -L "$1" ] || [ -e "$1" ] && ! grep -qs "$OUR_MARKS" "$1" ;;
    *) false ;;
    esac
}

record() {
    grep -qsFx -e "$1" "$root$manifest" || printf '%s\n' "$1" >>"$root$manifest"
}

missing_folders() {
    while [ "$1" ] && [ ! -d "$root$1" ]; do
        printf '%s/\n' "$1"
        set -- "${1%/*}"
    done
}

make_folder() {
    missing=$(missing_folders "$1")
    mkdir -p "$root$1" || fail "cannot install into $root$1: use sudo, or another PREFIX"
    [ -z "$missing" ] || printf '%s\n' "$missing" >>"$root$manifest"
}

check() {
    for file in "$root$libdir/libtrace.so" "$root$libdir/libtrace.a"; do
        if is_foreign "$file"; then
            fail "$file belongs to another library, such as Debian's libtrace3-dev." \
                "Nothing was installed: choose another PREFIX or LIBDIR"
        fi
    done
    make_folder "${manifest%/*}"
}

copy() {
    mode=$1 folder=$(resolve "$2")
    shift 2
    make_folder "$folder"
    install -m "$mode" "$@" "$root$folder"
    for source; do
        record "$folder/${source##*/}"
    done
}

for_pkg_config() {
    printf '%s' "$1" | sed 's/[ "#'\''\\]/\\&/g'
}

# shellcheck disable=SC2016 # these variables are pkg-config's
fill() {
    file=$(resolve "$1") template=$2
    shift 2
    case $libdir in
    "$prefix"/*) pc_libdir='${prefix}'$(for_pkg_config "${libdir#"$prefix"}") ;;
    *) pc_libdir=$(for_pkg_config "$libdir") ;;
    esac
    case $libdir in
    /lib | /lib64 | /lib/*-linux-* | /usr/lib | /usr/lib64 | /usr/lib/*-linux-*) pc_rpath= ;;
    # runtime/link/static_pie.c explains the second half.
    *) pc_rpath='-Wl,-rpath,${libdir},--wrap=__tunables_init ' ;;
    esac
    set -- "$@" "PC_PREFIX=$(for_pkg_config "$prefix")" "PC_LIBDIR=$pc_libdir" "PC_RPATH=$pc_rpath" \
        "PREFIX_FROM_HERE=$(realpath -ms --relative-to="${file%/*}" "$prefix/")"
    script=$(printf '%s\n' "$@" | sed 's/[\\&|]/\\&/g; s/^\([A-Z_]*\)=\(.*\)/s|@\1@|\2|g/')
    make_folder "${file%/*}"
    sed "$script" "$template" >"$root$file"
    record "$file"
}

# GDB trusts only the scripts of the system's own folder. Of one beside a library, it tells how to
# allow it. That library is the one of trace-ctl run, since a linked program needs no script.
gdb_script() {
    copy 644 "share/gdb/auto-load$libdir" "$1"
    [ "$prefix" = /usr ] || fill lib/libtrace-first.so-gdb.py "$1"
}

warn_if_hidden() {
    if [ -z "$root" ] && is_foreign "$1"; then
        printf 'trace: a plain -ltrace finds %s, another library, and records nothing.\n' \
            "$(realpath -ms "$1")"
        printf "trace: link with -L'%s' -ltrace, with pkg-config or with CMake.\n" "$libdir"
    fi >&2
}

# In reverse order a folder follows what it holds. One that has gained other files stays.
remove() {
    [ -f "$root$manifest" ] ||
        fail "nothing to uninstall: there is no $root$manifest. Give PREFIX and DESTDIR as you did"
    paths=$(LC_ALL=C sort -ru "$root$manifest")
    printf '%s\n' "$paths" | while IFS= read -r path; do
        [ "${path%/}" != "$path" ] || is_foreign "$root$path" || rm -f "$root$path"
    done
    rm "$root$manifest"
    printf '%s\n' "$paths" | while IFS= read -r path; do
        [ "${path%/}" = "$path" ] || [ ! -d "$root$path" ] ||
            rmdir --ignore-fail-on-non-empty "$root$path"
    done
}

command=$1
shift
case $command in
check | copy | fill | remove) "$command" "$@" ;;
gdb-script) gdb_script "$@" ;;
warn-if-hidden) warn_if_hidden "$@" ;;
*) fail "place.sh has no command $command" ;;
esac
