#!/bin/bash
# Boots a machine whose only job is checks.sh, and fails unless that passes.
# Usage: run.sh PACKAGES BUILD
set -euo pipefail
packages=$1 root=$2/root
programs=test/scenarios/programs/sampling
libraries=/usr/aarch64-linux-gnu/lib

rm -rf "$root"
mkdir -p "$root"/{bin,lib,proc,tmp,etc,dev}
cp "$packages"/busybox-static/bin/busybox "$2"/bin/trace-{ctl,analyze} "$root/bin"
cp "$libraries"/{ld-linux-aarch64.so.1,libc.so.6,libgcc_s.so.1} "$root/lib"
cp test/emulated/checks.sh "$root/init"
aarch64-linux-gnu-strip "$root"/bin/trace-*
echo 'user:x:1000:1000::/tmp:/bin/sh' >"$root/etc/passwd"
flags=(-D_GNU_SOURCE -O2 -g -pthread)
aarch64-linux-gnu-gcc "${flags[@]}" -mbranch-protection=standard $programs/shapes.c -o "$root/bin/shapes"
for name in cycle restless transfers interrupted execs; do
    aarch64-linux-gnu-gcc "${flags[@]}" $programs/$name.c -o "$root/bin/$name"
done
(cd "$root" && find . | cpio --quiet -o -H newc) >"$root.cpio"

timeout 900 qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on -m 512 -nic none -nographic \
    -no-reboot -kernel "$packages/kernel" -initrd "$root.cpio" \
    -append "quiet panic=-1 cryptomgr.notests" </dev/null | tee "$root.log"
grep -q '^all checks passed' "$root.log"
