#!/bin/bash
# stand_in.sh FOLDER CONDA-PREFIX CLANG-VERSION: fills the folder with gcc, clang and their
# companions, which run conda-forge's GCC and that version of Debian's Clang.
set -euo pipefail
folder=$1 conda=$2 version=$3

if ! clang=$(command -v "clang-$version"); then
    echo "$0: install clang-$version, lld-$version and libclang-rt-$version-dev" >&2
    exit 1
fi
mkdir -p "$folder"
for name in clang clang++ ld.lld; do
    ln -sf "$(dirname "$(realpath "$clang")")/$name" "$folder"
done
ln -sf "$conda/bin/gcov" "$folder"

# Conda's specs put its headers and libraries before the system's, give a static PIE a run path,
# which makes it crash, and unlike Debian's ask for no build id.
specs=$("$conda/bin/gcc" -print-file-name=specs)
sed -i '/conda.specs/d; s/%{!static:\(-rpath [^}]*\)}/%{!static:%{!static-pie:\1}}/
        /^\*link:/{n; s/^/--build-id /}' "$specs"
libraries=/usr/lib/$(/usr/bin/gcc -print-multiarch)
for name in g++ gcc; do
    printf '#!/bin/sh\nexec %q --sysroot=/ -B%q "$@"\n' "$conda/bin/$name" "$libraries" >"$folder/$name"
    chmod +x "$folder/$name"
done
