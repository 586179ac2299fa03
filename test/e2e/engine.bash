# Helpers for tests that compare with awk and sort, or that act on a job while it runs.

# Counts equal lines of stdin, in the form of `zmr count`.
tally() {
    sort | uniq -c | gawk '{ count = $1; sub(/^ *[0-9]+ /, ""); print $0 "\t" count }'
}

words_of() {
    cat "$@" | tr -s ' \t\n\v\f\r' '\n' | sed '/^$/d'
}

# same_as FILE JOB...: the job succeeds, prints the bytes of FILE, and is silent on stderr.
same_as() {
    local expected=$1
    shift
    echo "zmr $*"
    zmr "$@" >"$BATS_TEST_TMPDIR/stdout" 2>"$BATS_TEST_TMPDIR/stderr" ||
        ! cat "$BATS_TEST_TMPDIR/stderr" || return
    cmp "$expected" "$BATS_TEST_TMPDIR/stdout" && diff /dev/null "$BATS_TEST_TMPDIR/stderr"
}

# keyed_rows ROWS KEYS: lines of "key number", which repeat their keys in scattered order.
keyed_rows() {
    mawk -v rows="$1" -v keys="$2" \
        'BEGIN { for (i = 0; i < rows; i++) printf "key-%021d %d\n", i * 7919 % keys, i % 1000 }'
}

# hold_job JOB...: starts a job on 200,000 rows of stdin, and holds back the second half until
# release_job. JOB is its process id, and its streams go to the files `out` and `log`.
hold_job() {
    keyed_rows 200000 50000 >rows
    mkfifo feed
    # Without job control, the shell would have a background job ignore SIGINT.
    set -m
    "$ZMR" "$@" -v --split 64K <feed >out 2>log 3>&- &
    JOB=$!
    set +m
    exec {FEED}>feed
    head -100000 rows >&"$FEED"
    wait_until tasks_were_run
}

# start_endless_job JOB...: reads the pipe `feed`. Returns as soon as the job has made its folder.
start_endless_job() {
    "$ZMR" "$@" <>feed 2>log 3>&- &
    JOB=$!
    until compgen -G "$TMPDIR/*" >/dev/null; do kill -0 "$JOB"; done
}

tasks_were_run() {
    (($(grep -c 'task.*done' log) >= 20))
}

release_job() {
    tail -n +100001 rows >&"$FEED" || true
    exec {FEED}>&-
}

# job_ends_with STATUS
job_ends_with() {
    local status=0
    wait_until has_ended "$JOB"
    wait "$JOB" || status=$?
    JOB=''
    tail -5 log
    ((status == $1))
}

has_ended() {
    [[ $(ps -o state= -p "$1") != [^Z]* ]]
}

# workers mapper|reducer
workers() {
    job_processes "^[^ ]*zmr $1"
}

teardown() {
    # shellcheck disable=SC2046 # one word for each process
    kill -KILL ${JOB:+"$JOB"} $(job_processes) 2>/dev/null || true
}
