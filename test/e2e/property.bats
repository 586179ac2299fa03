#!/usr/bin/env bats
# Whatever the input, split size, process counts, memory and vector code, a job gives the bytes
# that awk and sort give. ZMR_TEST_SEEDS="FIRST LAST" runs other seeds, or replays one.
# shellcheck disable=SC2016,SC2317 # awk programs; functions passed by name
load common
load engine

TAB=$'\t'

# pick NAME CHOICE...
pick() {
    printf -v "$1" %s "${@:2 + RANDOM % ($# - 1):1}"
}

# agrees REFERENCE JOB...: REFERENCE is a function from clean lines to the job's result.
agrees() {
    local reference=$1 seeds seed size split mappers reducers vector memory way file flags
    shift
    read -ra seeds <<<"${ZMR_TEST_SEEDS:-1 8}"
    for seed in $(seq "${seeds[@]}"); do
        RANDOM=$((seed * 100 + BATS_TEST_NUMBER))
        pick size 30 300 3000 30000 300000
        pick split $((size / 300 + 1)) $((size / 30 + RANDOM % 7)) $((size / 3)) file ''
        pick mappers 1 2 3 5
        pick reducers 1 2 3 5
        pick vector portable avx2 best
        pick memory "$((32 * (mappers + reducers + 1)))M" ''
        pick way files stdin
        for file in a b; do
            gawk -v seed="$RANDOM" -v size="$size" -f "$BATS_TEST_DIRNAME/random_text.awk" >"$file"
        done
        gawk '{ sub(/\r$/, ""); print }' a b | "$reference" >expected

        flags=(-m "$mappers" -r "$reducers" ${split:+--split "$split"} ${memory:+--memory "$memory"})
        echo "seed $seed, ZMR_VECTOR=$vector, from $way"
        if [[ $way == files ]]; then
            ZMR_VECTOR=$vector same_as expected "$@" "${flags[@]}" a b
        else
            ZMR_VECTOR=$vector same_as expected "$@" "${flags[@]}" a - < <(cat b)
        fi
    done
}

@test "count" {
    reference() { sed '/^$/d' | tally; }
    agrees reference count
}

@test "count -w" {
    reference() { words_of - | tally; }
    agrees reference count -w
}

@test "count -f 4" {
    reference() { gawk 'NF { print $4 }' | tally; }
    agrees reference count -f 4
}

@test "count -f -1,1" {
    reference() { gawk 'NF { print $NF "\t" $1 }' | tally | sort -t "$TAB" -k 1,1 -k 2,2; }
    agrees reference count -f -1,1
}

@test "count -d ';' -f 3" {
    reference() { gawk -F ';' 'NF { print $3 }' | tally; }
    agrees reference count -d ';' -f 3
}

@test "count -e --lower" {
    reference() { grep -aoE '[A-Za-z]+[0-9]' | tr '[:upper:]' '[:lower:]' | tally; }
    agrees reference count -e '[A-Za-z]+[0-9]' --lower
}

@test "count -w --top 7" {
    reference() { words_of - | tally | sort -s -t "$TAB" -k 2,2nr | sed -n 1,7p; }
    agrees reference count -w --top 7
}

@test "group --sum --min --max --count" {
    reference() {
        gawk -v OFS='\t' 'NF {
                if (!count[$1]++) low[$1] = high[$1] = $2
                sum[$1] += $2
                if ($2 < low[$1]) low[$1] = $2
                if ($2 > high[$1]) high[$1] = $2
            }
            END { for (key in sum) print key, sum[key], low[key], high[key], count[key] }' |
            sort -t "$TAB" -k 1,1
    }
    agrees reference group -f 1 --sum 2 --min 2 --max 2 --count
}

@test "sort" {
    agrees sort sort
}

@test "sort -u" {
    reference() { sort -u; }
    agrees reference sort -u
}

@test "sort -f 3" {
    reference() { sort -s -b -k 3,3; }
    agrees reference sort -f 3
}
