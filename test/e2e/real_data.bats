#!/usr/bin/env bats
# Real files, against awk, grep and sort or against published answers.
# shellcheck disable=SC2016 # awk programs
load common
load engine

JDK=/usr/lib/jvm/openjdk-17/lib/src.zip
KERNEL=/usr/src/linux-source-6.1.tar.xz

@test "an Apache log: status codes, bytes by URL, and sorted" {
    needs_test_data
    local log=$ZMR_TEST_DATA/access/access.log
    same_as "$ZMR_TEST_DATA/access/status.tsv" count -f 9 "$log"
    mawk '{ sum[$7] += $10; if ($10 != "-") known[$7] = 1 }
        END { for (url in sum) print url "\t" (url in known ? sprintf("%.0f", sum[url]) : "") }' \
        "$log" | sort >expected
    same_as expected group -f 7 --sum 10 -m 3 -r 2 --split 100K "$log"
    same_as <(sort "$log") sort -m 3 -r 2 --split 100K "$log"
}

@test "eight books: runs of letters, and words" {
    needs_test_data
    same_as "$ZMR_TEST_DATA/books-words.tsv" count -e '\pL+' "$ZMR_TEST_DATA/books"
    sed -s '1s/^\xef\xbb\xbf//;$a\\n' "$ZMR_TEST_DATA"/books/* | words_of - | tally >expected
    same_as expected count -w "$ZMR_TEST_DATA/books"
}

@test "the JDK: imports" {
    [[ -e $JDK ]] || skip 'needs openjdk-17-source'
    unzip -q "$JDK" -d jdk
    grep -rh --include '*.java' '^import ' jdk | sed -n 's/^import \(.*\);.*/\1/p' | tally >expected
    (($(wc -l <expected) > 5000))
    same_as expected count --include '*.java' -e '^import (.*);' jdk
}

# The first 120 MiB of the archive, or with ZMR_TEST_WHOLE_KERNEL set, all of it.
@test "the Linux kernel: words, second fields, and sorted" {
    [[ -e $KERNEL ]] || skip 'needs linux-source-6.1'
    if [[ -n ${ZMR_TEST_WHOLE_KERNEL:-} ]]; then
        tar -xf "$KERNEL" --wildcards '*.[ch]'
    else
        # tar complains that the archive ends early.
        xz -dc "$KERNEL" | head -c 120M | tar -x --wildcards '*.[ch]' 2>/dev/null || true
    fi
    find . -name '*.[ch]' -type f -exec mawk 1 {} + >"$BATS_TEST_TMPDIR/lines"
    find . -type l -delete
    cd "$BATS_TEST_TMPDIR"
    (($(wc -l <lines) > 300000))
    same_as <(words_of lines | tally) count -w --hidden work
    same_as <(mawk 'length { print $2 }' lines | tally) count -f 2 --hidden work
    same_as <(sort lines) sort --hidden work
}
