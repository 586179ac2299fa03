#!/bin/bash
# Installs what is missing, builds build/zmr, and runs a job: the one given, or a small example.
#   scripts/cluster.sh count -w -m 4 -r 2 books/
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

install_packages build
build build zmr

if (($# == 0)); then
    set -- count -f 9 -m 4 -r 2 --split 2K "$ROOT/examples/access.log"
    say "counting status codes with 4 mappers and 2 reducers: build/zmr $*"
fi
exec "$ROOT/build/zmr" "$@"
