#!/bin/bash
# with_wine.sh FOLDER COMMAND...: runs a command while Wine's server stays up for a prefix in that
# folder. Otherwise each program would start Wine's services anew, and they would hold its pipes.
# If WINEPREFIX is set, whoever set it keeps its server up.
#
# Debian's Wine lies just below an address that every Windows process needs. A heap at a random
# place now and then covers it, and the program does not start. So addresses are not random here.
set -euo pipefail
folder=$1
shift
export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
if [[ ! ${WINEPREFIX-} ]]; then
    mkdir -p "$folder"
    WINEPREFIX=$(realpath "$folder")
    export WINEPREFIX
    trap 'wineserver --kill || true' EXIT
    wineserver --persistent
    setarch -R wineboot --init &>"$folder.log"
fi
setarch -R "$@"
