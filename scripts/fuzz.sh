#!/bin/bash
# Runs test/fuzz/fuzz_NAME.c under libFuzzer, ASan and UBSan.
#   scripts/fuzz.sh NAME SECONDS [LIBFUZZER-FLAG...]
# The corpus and any findings stay in build-fuzz/, so each run goes on from the last.
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

if [[ ! -e $ROOT/test/fuzz/fuzz_${1:-}.c || ! ${2:-} =~ ^[1-9][0-9]*$ ]]; then
    names=$(basename -s .c "$ROOT"/test/fuzz/fuzz_*.c | sed 's/^fuzz_//' | xargs)
    die "usage: scripts/fuzz.sh NAME SECONDS, where NAME is one of: $names"
fi
name=$1 seconds=$2
shift 2

install_packages build fuzz
build_sanitized build-fuzz "test/fuzz/fuzz_$name" -fsanitize=fuzzer-no-link

corpus=$ROOT/build-fuzz/corpus/$name
dictionary=$ROOT/test/fuzz/fuzz_$name.dict
mkdir -p "$corpus"
[[ ! -e $dictionary ]] || set -- -dict="$dictionary" "$@"
exec "$ROOT/build-fuzz/test/fuzz/fuzz_$name" -max_total_time="$seconds" -timeout=20 \
    -artifact_prefix="$ROOT/build-fuzz/$name-" -verbosity=0 -print_final_stats=1 "$@" "$corpus"
