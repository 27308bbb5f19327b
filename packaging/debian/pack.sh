#!/bin/bash
# pack.sh FOLDER VERSION: makes a Debian package, beside the folder, of what is installed in
# FOLDER/debian/trace. DEB_MAINTAINER names whoever hands it out.
set -euo pipefail
umask 022
here=$(realpath "$(dirname "$0")") version=$2
maintainer=${DEB_MAINTAINER:-the trace contributors}
cd "$1"
root=debian/trace
share=$root/usr/share
documents=$share/doc/trace

# What dpkg keeps track of, or Debian has elsewhere.
rm "$share/trace/installed-files"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
{
    cat "$documents/LICENSE" && echo && cat "$documents/NOTICE" && echo
    echo 'See also /usr/share/common-licenses/GPL-2 and /usr/share/common-licenses/Apache-2.0.'
} >"$documents/copyright"
rm "$documents/LICENSE" "$documents/NOTICE"
sed -i 's/](LICENSE)/](copyright)/' "$documents/README.md"
install -D -m 644 "$here/lintian-overrides" "$share/lintian/overrides/trace"

while IFS= read -r line; do
    printf '%s\n' "${line/@MAINTAINER@/"$maintainer"}"
done <"$here/control" >debian/control
# A changelog's last line must have the brackets of an address, even without one.
[[ $maintainer == *'>' ]] || maintainer+=' <>'
printf 'trace (%s) unstable; urgency=medium\n\n  * Build of trace %s.\n\n -- %s  %s\n' \
    "$version" "$version" "$maintainer" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" >debian/changelog
cp debian/changelog "$documents"
gzip -9n "$documents/changelog" "$share"/man/*/*

libraries=$(echo "$root"/usr/lib/*)
mapfile -t binaries < <(find "$root/usr/bin" "$libraries" -maxdepth 1 -type f \
    \( -perm -100 -o -name '*.so.*' -o -name 'libtrace-*.so' \))
strip --strip-unneeded --wildcard --keep-symbol='__jit_debug_*' \
    --remove-section=.comment --remove-section=.note "${binaries[@]}"
strip --strip-debug --enable-deterministic-archives "$libraries/libtrace-static.a"

mkdir "$root/DEBIAN"
echo "libtrace 1 trace (>= $version)" >"$root/DEBIAN/shlibs"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
dpkg-shlibdeps --warnings=0 -xtrace "${binaries[@]}"
# shellcheck disable=SC2016 # these variables are dpkg's
contained=$(dpkg-query --show --showformat '${source:Package} (= ${source:Version}), ' \
    libiberty-dev libxxhash-dev libzstd-dev zlib1g-dev)
dpkg-gencontrol -ptrace "-P$root" "-Vtrace:Built-Using=${contained%, }"
(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group -Zxz -z3 --build "$root" ..
