#!/usr/bin/env bats
# Where a result goes: stdout, -o FILE and -o DIR/.
load common
load engine

@test "-o FILE gets the result, and the umask's mode" {
    umask 027
    expect_output '' count -o out <<<$'b\na\nb'
    diff <(printf 'a\t1\nb\t2\n') out
    [[ $(stat -c %a out) == 640 && $(ls -A) == out ]]
}

@test "-o FILE may be an input, and keeps its mode" {
    keyed_rows 100000 999 >file
    sort file >expected
    chmod 600 file
    expect_output '' sort --split 64K file -o file
    cmp expected file
    [[ $(stat -c %a file) == 600 ]]
}

@test "-o FILE writes through a link" {
    echo old >target
    ln -s target link
    expect_output '' sort -o link <<<new
    [[ -L link && $(<target) == new ]]
}

@test "a failed job leaves an earlier FILE as it was, and makes no new one" {
    echo earlier >old
    expect_failure 1 'x' group --sum 1 -o old <<<x
    expect_failure 1 'x' group --sum 1 -o new <<<x
    expect_failure 1 'x' group --sum 1 -o folder/ <<<x
    [[ $(<old) == earlier && $(ls -A) == old ]]
}

@test "nothing has the output's name while the job runs" {
    hold_job sort -o result
    [[ ! -e result ]]
    release_job
    job_ends_with 0
    sort rows | cmp - result
}

@test "devices and pipes are written in place" {
    expect_output 'a\n' sort -o /dev/stdout <<<a
    mkfifo pipe
    cat pipe >received 3>&- &
    expect_output '' sort -o pipe <<<a
    wait $!
    [[ -p pipe && $(<received) == a ]]
}

@test "-o /dev/stdout appends where the shell was told to" {
    echo earlier >out
    zmr sort -o /dev/stdout <<<later >>out
    [[ $(<out) == $'earlier\nlater' ]]
}

@test "an output that cannot be made fails before any input is read" {
    mkfifo endless
    expect_failure 1 'absent/out' count -o absent/out <>endless
}

@test "the job's own output is not among its input" {
    mkdir folder
    echo a >folder/in
    for _ in first again; do
        expect_output '' count folder -o folder/parts/ --overwrite
        diff <(printf 'a\t1\n') <(cat folder/parts/part-*)
    done
    rm -r folder/parts
    for _ in first again; do
        expect_output '' count folder -o folder/out
        diff <(printf 'a\t1\n') folder/out
    done
    # shellcheck disable=SC2094 # that is the case under test
    zmr count folder >folder/out
    diff <(printf 'a\t1\n') folder/out
}

@test "-o DIR/ gets parts and _SUCCESS, the same from any cluster" {
    keyed_rows 100000 99991 >in
    expect_output '' sort -m 1 -r 1 in -o one/
    expect_output '' sort -m 3 -r 4 --split 100K in -o many/
    [[ -f one/_SUCCESS && -f one/part-00000 && $(ls -A) == $'in\nmany\none' ]]
    cat one/part-* | cmp - <(sort in)
    diff -r one many
}

@test "an empty result is still a whole folder" {
    mkdir out
    expect_output '' count -o out/ </dev/null
    [[ -f out/_SUCCESS && -f out/part-00000 && ! -s out/part-00000 ]]
}

@test "a folder that holds anything is refused before any input is read" {
    mkdir out
    touch out/.hidden
    mkfifo endless
    expect_failure 1 'out' count -o out/ <>endless
    [[ $(ls -A out) == .hidden ]]
}

@test "--overwrite replaces an earlier job's output, and only on success" {
    expect_output '' sort -o out/ <<<first
    touch out/part-00007
    expect_failure 1 '--overwrite' sort -o out/ <<<second
    expect_failure 1 'x' group --sum 1 -o out/ --overwrite <<<x
    [[ $(cat out/part-*) == first ]]
    expect_output '' sort -o out/ --overwrite <<<third
    [[ $(cat out/part-*) == third && ! -e out/part-00007 && $(ls -A) == out ]]
}

@test "--overwrite refuses a folder with other files" {
    expect_output '' sort -o out/ <<<first
    echo mine >out/notes.txt
    expect_failure 1 'notes.txt' sort -o out/ --overwrite <<<second
    [[ $(cat out/notes.txt out/part-*) == $'mine\nfirst' ]]
}

@test "a closed stdout ends the job quietly" {
    keyed_rows 300000 299993 >in
    zmr sort in 2>log | head -1 >out
    [[ ${PIPESTATUS[0]} =~ ^(0|141)$ ]]
    [[ $(<out) == "$(sort in | head -1)" && ! -s log ]]
    wait_until nothing_left
}

@test "control characters are escaped on a terminal only" {
    printf 'a\033[2Jb\n' >in
    expect_output 'a\033[2Jb\t1\n' count in
    script -qec "${ZMR@Q} count -q in" /dev/null >shown </dev/null
    grep -q 'a.*\[2Jb' shown
    run -1 grep $'\033' shown
}

@test "-o writes through links to a file that does not exist yet" {
    mkdir results
    ln -s results/latest link
    ln -s today results/latest
    expect_output '' count -o link <<<a
    [[ -L link && -L results/latest && $(<results/today) == $'a\t1' ]]
}
