#!/bin/bash
# Unpacks Debian packages into FOLDER/NAME, from the mirror that apt uses, which checks their
# signatures. It needs no privileges and leaves apt's own state alone.
#
#     fetch.sh FOLDER source NAME...
#     fetch.sh FOLDER ARCHITECTURE NAME...
set -euo pipefail
mkdir -p "$1"
folder=$(realpath "$1") kind=$2
shift 2

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Identifier: Packages' \
    'Label: Debian' 'Component: main' | sort | sed -n 1p)
if [[ ! $mirror ]]; then
    echo "$0: apt knows no Debian mirror: run apt-get update, or see docs/reference/install.md" >&2
    exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache parts
signed='signed-by=/usr/share/keyrings/debian-archive-keyring.gpg'
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Acquire::Languages=none
    -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)")

if [[ $kind == source ]]; then
    echo "deb-src [$signed] $mirror main" >sources
    "${apt[@]}" update
    "${apt[@]}" source --download-only "$@"
    for name; do
        rm -rf "${folder:?}/$name"
        dpkg-source -q --no-check --no-copy -x "$name"_*.dsc "$folder/$name"
    done
else
    echo "deb [arch=$kind $signed] $mirror main" >sources
    apt+=(-o "APT::Architectures::=$kind")
    "${apt[@]}" update
    "${apt[@]}" download "${@/%/:$kind}"
    for name; do
        dpkg-deb -x "$name"_*.deb "$folder/$name"
    done
fi
