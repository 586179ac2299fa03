#!/bin/bash
# Checks that includes point one way, and that only proto/ sees the messaging libraries.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."

# A folder may include from itself and from the layers below its own.
layers=(cli 'coordinator mapper reducer' 'proto job' 'input runs' base)

{
    forbidden=''
    for layer in "${layers[@]}"; do
        forbidden+=" $layer"
        for folder in $layer; do
            others=$(xargs -n 1 <<<"$forbidden" | sed "/^$folder\$/d" | paste -sd '|')
            grep -rnE --include '*.[ch]' "^# *include [\"<](\.\.|test${others:+|$others})/" "$folder"
            [[ $folder == proto ]] ||
                grep -rnE --include '*.[ch]' '^# *include [<"](zmq|czmq|msgpack)' "$folder"
        done
    done || true
} | awk '{ print "include points the wrong way: " $0 } END { exit NR > 0 }'
