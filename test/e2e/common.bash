# Loaded by every bats file. ZMR names the program under test.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
ZMR=${ZMR:-$ROOT/build/zmr}
export ROOT ZMR LC_ALL=C

# Each test works in a folder of its own, and zmr's temporary files go to another.
setup() {
    export TMPDIR=$BATS_TEST_TMPDIR/temp
    mkdir -p "$TMPDIR" "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

zmr() {
    timeout --foreground -k 5 "${ZMR_TEST_TIMEOUT:-120}" "$ZMR" "$@"
}

# expect_output 'a\t2\n' count FILE: the job succeeds, prints just that, and is silent on stderr.
expect_output() {
    local expected=$1
    shift
    zmr "$@" >"$BATS_TEST_TMPDIR/stdout" 2>"$BATS_TEST_TMPDIR/stderr" || {
        cat "$BATS_TEST_TMPDIR/stderr"
        return 1
    }
    # shellcheck disable=SC2059 # the expectation is written in printf notation
    diff -a <(printf -- "$expected") "$BATS_TEST_TMPDIR/stdout"
    diff /dev/null "$BATS_TEST_TMPDIR/stderr"
}

# expect_failure STATUS REGEX count ...: the job ends so, says why, and prints no result.
expect_failure() {
    local expected=$1 message=$2 status=0
    shift 2
    zmr "$@" >"$BATS_TEST_TMPDIR/stdout" 2>"$BATS_TEST_TMPDIR/stderr" || status=$?
    cat "$BATS_TEST_TMPDIR/stderr"
    [[ $status == "$expected" && $(<"$BATS_TEST_TMPDIR/stderr") =~ $message ]] || return
    diff /dev/null "$BATS_TEST_TMPDIR/stdout"
}

# Waits until the command succeeds, for 30 seconds at most.
wait_until() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || {
            echo "never true: $*" >&2
            return 1
        }
        sleep 0.02
    done
}

# The ids of the processes that this test started through zmr, known by their TMPDIR.
# shellcheck disable=SC2120 # the tests pass the pattern
job_processes() {
    local pid
    for pid in $(pgrep -f "${1:-^[^ ]*zmr (mapper|reducer|host)}"); do
        if grep -qsxzF "TMPDIR=$TMPDIR" "/proc/$pid/environ"; then echo "$pid"; fi
    done
}

nothing_left() {
    [[ -z $(job_processes) && -z $(ls -A "$TMPDIR") ]]
}

needs_test_data() {
    [[ -d ${ZMR_TEST_DATA:-} ]] || skip "ZMR_TEST_DATA names no folder"
}
