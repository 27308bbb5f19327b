#!/bin/sh
# generate.sh man|bash|zsh|markdown TOOL: prints the tool's man page, completion or tables of
# options. They are made from its --help, which comes from the table that its parser reads.
set -eu
here=$(dirname "$0") kind=$1 tool=$2

help=$("$tool" --help)
for command in $(echo "$help" | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'); do
    help=$(printf '%s\n' "$help" && "$tool" "$command" --help)
done
echo "$help" | ${AWK:-awk} -f "$here/roff.awk" -f "$here/help.awk" -f "$here/$kind.awk"
