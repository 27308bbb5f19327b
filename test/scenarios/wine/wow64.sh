#!/bin/bash
# wow64.sh FOLDER: puts together a Wine that runs 32-bit programs too, from the installed one and
# Debian's i386 packages. Of those it keeps what a console program needs, about 45 MB, and Free
# Pascal's compiler. FOLDER/bin/wine starts it. It needs libc6-i386, and no privileges.
set -euo pipefail
rm -rf "$1"
"$(dirname "$0")/../../../cross/libraries/fetch.sh" "$1/packages" i386 wine32 libwine fp-compiler-3.2.2
cd "$1"

# Wine looks for all its parts from where its loader and ntdll.so really are.
narrow=lib/i386-linux-gnu/wine wide=lib/x86_64-linux-gnu/wine
mkdir -p bin share lib/{wine,x86_64-linux-gnu} $narrow/i386-{unix,windows}
cp /usr/lib/wine/wine64 packages/wine32/usr/lib/wine/wine lib/wine
cp -rs /usr/$wide $wide
cp --remove-destination {/usr/,}$wide/x86_64-unix/ntdll.so
ln -s /usr/share/wine share/wine
mv {packages/libwine/usr/,}$narrow/i386-unix/ntdll.so
for name in apisetschema ntdll kernel32 kernelbase msvcrt ucrtbase advapi32 sechost user32 gdi32 \
    win32u imm32 version oleaut32 ole32 combase rpcrt4; do
    mv {packages/libwine/usr/,}$narrow/i386-windows/$name.dll
done
mv {packages/libwine/usr/,}$narrow/i386-unix/win32u.so
cp /usr/$wide/i386-windows/zlib1.dll $narrow/i386-windows
mv packages/fp-compiler-3.2.2/usr/lib/i386-linux-gnu/fpc/3.2.2/ppc386 bin
rm -r packages

# The 32-bit programs that would fill a prefix's syswow64 are not among those that were kept.
cat >bin/wine <<END
#!/bin/sh
[ -d "\$WINEPREFIX/drive_c/windows" ] && [ ! -e "\$WINEPREFIX/drive_c/windows/syswow64" ] &&
    ln -sfT '$PWD/$narrow/i386-windows' "\$WINEPREFIX/drive_c/windows/syswow64"
exec '$PWD/lib/wine/wine64' "\$@"
END
chmod +x bin/wine
