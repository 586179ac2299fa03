#!/bin/bash
# Times zmr beside DuckDB, Polars and shell tools, and checks that all give the same result.
#   scripts/bench.sh [WORKLOAD | main | features | wide]...    (default: all of bench/workloads.sh)
# ZMR_BENCH_DIR      keeps the inputs, about 8 GB (/var/tmp/zmr-bench)
# ZMR_BENCH_PEERS    a conda prefix that has, or is to get, DuckDB and Polars ($ZMR_BENCH_DIR/peers)
# ZMR_BENCH_SECONDS  a command is run again, up to 9 times, until it has taken this long (4)
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"
source "$ROOT/bench/inputs.sh"
source "$ROOT/bench/memory.sh"
source "$ROOT/bench/peers.sh"

FOLDER=$(realpath -m "${ZMR_BENCH_DIR:-/var/tmp/zmr-bench}")
PEERS=$(realpath -m "${ZMR_BENCH_PEERS:-$FOLDER/peers}")
WANTED=("$@")
export LC_ALL=C

zmr() {
    "$ROOT/build/zmr" "$@" "$IN" -o "$OUT"
}

zmr_piped() {
    IN=- zmr "$@" < <(cat "$IN")
}

# Prints the median wall time of a command line, in seconds.
median_time() {
    local start spent=0 times=()
    while ((${#times[@]} < 9 && spent < ${ZMR_BENCH_SECONDS:-4} * 1000000 || spent == 0)); do
        rm -f "$OUT"
        start=${EPOCHREALTIME/./}
        eval "$1" >&2 || return
        times+=($((${EPOCHREALTIME/./} - start)))
        ((spent += times[-1]))
    done
    printf '%s\n' "${times[@]}" | sort -n |
        mawk '{ t[NR] = $1 } END { printf "%.3f", (t[int((NR + 1) / 2)] + t[int(NR / 2) + 1]) / 2e6 }'
}

same_result() {
    cmp -s "$1" "$2" || mawk -v other="$2" -f "$ROOT/bench/same_result.awk" "$1"
}

row() {
    printf '%-15s %8s %8s %7s %7s  %-9s %s\n' "$@"
}

group() {
    GROUP=$1
}

run_workload() {
    local name=$1 target=$2 IN=$3 job=$4 OUT=$SCRATCH/zmr
    local ours theirs best='' peer notes='' ratio verdict=''
    shift 4
    make_input "$IN"
    find "$IN" -type f -exec cat {} + >/dev/null
    ours=$(median_time "$job") || die "zmr failed on $name"
    [[ $job != *--memory* ]] || notes="zmr's peak memory $(peak_memory "$job") MiB, "
    # Each partition has a reduce command of its own, and their outputs follow one another.
    [[ $job != *--reduce* ]] || sort -o "$OUT" "$OUT"

    OUT=$SCRATCH/peer
    for peer; do
        theirs=$(median_time "$peer") || die "${peer%% *} failed on $name"
        same_result "$SCRATCH/zmr" "$OUT" || verdict=DIFFERENT STATUS=1
        notes+="${peer%% *} $theirs, "
        best=$(printf '%s\n' "$theirs" "${best:-$theirs}" | sort -n | sed -n 1p)
    done
    ratio=$(mawk "BEGIN { printf \"%.2f\", $best / $ours }")
    : "${verdict:=$(mawk "BEGIN { print ($ratio >= $target ? \"met\" : \"short\") }")}"
    row "$name" "$ours" "$best" "${ratio}x" "${target}x" "$verdict" "${notes%, }"
}

check_names() {
    local name names=(main features wide)
    # shellcheck disable=SC2317 # the table calls it
    workload() { names+=("$1"); }
    source "$ROOT/bench/workloads.sh"
    for name in "${WANTED[@]}"; do
        [[ " ${names[*]} " == *" $name "* ]] || die "no workload '$name'; there are: ${names[*]}"
    done
}

check_names
install_packages build bench
[[ -x $PEERS/bin/duckdb ]] || install_from_conda "$PEERS" duckdb-cli polars ||
    die "the peers need micromamba, mamba or conda. Install one of them, or set" \
        "ZMR_BENCH_PEERS to a prefix with conda-forge's duckdb-cli and polars."
build build all
build build bench/generate

mkdir -p "$FOLDER"
cd "$FOLDER" || exit
SCRATCH=$(mktemp -d -p "$FOLDER")
trap 'rm -rf "$SCRATCH"' EXIT
STATUS=0

workload() {
    if [[ ${#WANTED[@]} == 0 || " ${WANTED[*]} " =~ \ ($1|$GROUP)\  ]]; then run_workload "$@"; fi
}
echo "$(nproc) cores,$(sed -n '/^model name/{s/.*://p;q}' /proc/cpuinfo);" \
    "DuckDB $("$PEERS/bin/duckdb" --version | cut -d ' ' -f 1)," \
    "Polars $("$PEERS/bin/python" -c 'import polars; print(polars.__version__)')"
row workload 'zmr, s' 'peer, s' ratio target '' peers
source "$ROOT/bench/workloads.sh"
((STATUS == 0))
