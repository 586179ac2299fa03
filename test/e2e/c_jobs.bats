#!/usr/bin/env bats
# zmr run --job, with the job in jobs/probe.c.
load common
load programs

setup_file() {
    export JOBS=$BATS_FILE_TMPDIR
    build() { cc -shared -fPIC -I"$ROOT/job" "$BATS_TEST_DIRNAME/jobs/probe.c" -o "$JOBS/$1.so" "${@:2}"; }
    build plain
    build map_only -DMORE=
    build full -DMORE='.reduce = reduce, .combine = combine, .partition = partition'
}

# Counters go to stderr.
expect_result() {
    local expected=$1
    shift
    zmr "$@" >out
    # shellcheck disable=SC2059 # the expectation is written in printf notation
    diff -a <(printf -- "$expected") out
}

@test "keys and values are bytes, and values keep input order" {
    printf 'b 1\na\0\t 2\t\nb \xff\n 4\nb 3\nc\n' >in
    expect_result '=4\na\0\t=2\t\nb=1\xff3\nc=\n' run --job "$JOBS/plain.so" --partitions 1 --split 4 in
}

@test "values left unread are skipped, and stray prints stay out of the result" {
    printf 'a 1\na 2\nb 3\n' >in
    expect_result 'a=1\nb=3\n' run --job "$JOBS/plain.so" --arg first --arg chatter --partitions 1 in
}

@test "partition chooses the part file, and totals may grow" {
    awk 'BEGIN { for (i = 0; i < 60000; i++) printf "%c xy\n", 97 + i % 3 }' >in
    zmr run --job "$JOBS/full.so" --partitions 3 -m 1 -r 1 --memory 96M in -o parts/
    joined=$(yes xy | head -20000 | tr -d '\n')
    [[ $(<parts/part-00000) == "c=$joined" && $(<parts/part-00001) == "a=$joined" ]]
    expect_failure 1 'partition function.*gave 16' run --job "$JOBS/full.so" --arg astray in
    expect_failure 1 'combine function.*may not emit' run --job "$JOBS/full.so" --arg emit in
}

@test "set-up finds --file, and tear-down counts and emits" {
    printf 'a 1\nb 2\n' | tee in >table.txt
    expect_result 'a\t1\nb\t2\nzzz\tx\nzzz\tx\n' \
        run --job "$JOBS/map_only.so" --arg farewell --arg table --file table.txt in
    zmr run --job "$JOBS/full.so" --arg farewell in 2>stderr | grep -x zzz=xx
    grep -E 'calls.*\b5$' stderr
    expect_failure 1 'set_up function failed: no table' run --job "$JOBS/plain.so" --arg table in
}

@test "objects and commands mix" {
    echo 'k 1' >a
    echo 'k,2' >b
    expect_result 'k=121\n' run --job "$JOBS/map_only.so" a --map 'tr , "\t"' b --job "$JOBS/plain.so" a
    expect_result 'k\t1\n' run --job "$JOBS/full.so" a --combine cat --reduce cat
    expect_result 'k=11\n' run --job "$JOBS/plain.so" a --job "$JOBS/plain.so" a
    expect_failure 2 'both .*plain.so and .*full.so define reduce' \
        run --job "$JOBS/plain.so" a --job "$JOBS/full.so" b
}

@test "a crash names the file and the signal" {
    echo 'k 1' >some.txt
    ulimit -c 0
    expect_failure 1 'some.txt' run --job "$JOBS/plain.so" --arg map --arg crash some.txt
    grep SIGABRT "$BATS_TEST_TMPDIR/stderr"
    expect_failure 1 'reduce function.*SIGABRT.*plain.so' \
        run --job "$JOBS/plain.so" --arg reduce --arg crash some.txt
    nothing_left
}

@test "failing, exiting and stalling all fail the job" {
    echo 'k 1' >some.txt
    job=(run --job "$JOBS/plain.so" --attempts 1 --task-timeout 0.5 some.txt)
    expect_failure 1 'bad luck in map.*input: +some.txt' "${job[@]}" --arg map --arg fail
    expect_failure 1 'bad luck in reduce' "${job[@]}" --arg reduce --arg fail
    expect_failure 1 'some.txt' "${job[@]}" --arg map --arg exit
    expect_failure 1 'called exit' "${job[@]}" --arg reduce --arg exit
    expect_failure 1 'task-timeout' "${job[@]}" --arg map --arg stall
    expect_failure 1 'task-timeout' "${job[@]}" --arg reduce --arg stall
}

@test "the result is right when a third of the maps and reduces crash or stall" {
    awk 'BEGIN { for (i = 0; i < 900; i++) print "k" i % 70, i }' >in
    mkdir tickets
    zmr run --job "$JOBS/plain.so" --partitions 6 in >expected
    zmr run --job "$JOBS/plain.so" --partitions 6 --arg flaky --env "TICKETS=$PWD/tickets" \
        -m 3 -r 3 --split 800 --attempts 20 --task-timeout 1 in | cmp - expected
    [[ -d tickets/map-3 && -d tickets/reduce-3 ]]
}

@test "what is no job, or of another version, is refused" {
    echo text >text.so
    echo 'int other;' | cc -shared -fPIC -xc - -o other.so
    sed 's/define ZMR_INTERFACE_VERSION .*/&000/' "$ROOT/job/zmr.h" >zmr.h
    cc -shared -fPIC -I. "$EXAMPLES/wordcount.c" -o future.so
    expect_failure 1 'missing.so: No such file' run --job missing.so <<<x
    expect_failure 1 'cannot load the job text.so' run --job text.so <<<x
    expect_failure 1 'other.so is no job' run --job other.so </dev/null
    expect_failure 1 'built with version [0-9]+000' run --job future.so <<<x
}

@test "the header works in C++" {
    command -v c++ || skip "there is no C++ compiler"
    c++ -std=c++20 -Wall -Werror -fvisibility=hidden -shared -fPIC -I"$ROOT/job" -xc++ \
        "$EXAMPLES/wordcount.c" -o wordcount.so
    expect_output 'a\t2\nb\t1\n' run --job wordcount.so --partitions 1 <<<'a b a'
}
