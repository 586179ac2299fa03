# shellcheck shell=bash

# Prints the most that a command line's processes held together, in MiB, from samples.
peak_memory() {
    eval "$1" &
    local job=$!
    while kill -0 "$job" 2>/dev/null; do
        ps -e -o pid=,ppid=,rss= | mawk -v job="$job" -f "$ROOT/bench/tree_memory.awk"
        sleep 0.01
    done | sort -n | tail -1
    wait "$job"
}
