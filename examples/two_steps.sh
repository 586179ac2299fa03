#!/usr/bin/env bash
# How many words occur once, twice and so on: two_steps.sh PATH...
# The first job counts words, and the second counts their counts.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

"${ZMR:-zmr}" run --file "$here/words.awk" --file "$here/sum.awk" \
    --map ./words.awk --combine ./sum.awk --reduce ./sum.awk "$@" |
    "${ZMR:-zmr}" count -d '\t' -f 2 --top all
