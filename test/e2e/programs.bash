# What the tests of users' own code share.
EXAMPLES=$ROOT/examples
BUILT_EXAMPLES=$(dirname "$ZMR")/examples
export EXAMPLES BUILT_EXAMPLES

# make_texts COUNT LINES: texts/00 and so on, each of seeded random words.
make_texts() {
    mkdir texts
    awk -v files="$1" -v lines="$2" 'BEGIN {
        srand(7)
        for (f = 0; f < files; f++)
            for (l = 0; l < lines; l++) {
                line = ""
                for (w = int(rand() * rand() * 60); w > 0; w--)
                    line = line sprintf("w%x%s", rand() ^ 3 * 3000, rand() < 0.1 ? " \t " : " ")
                print line (l % 2 ? "end" : "") > sprintf("texts/%02d", f)
            }
    }'
}

count_words_in_sequence() {
    awk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w "\t" n[w] }' "$@" | sort
}

# script NAME: makes a bash script of stdin.
script() {
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

no_process() {
    [[ -z $(job_processes "$1") ]]
}

has_process() {
    ! no_process "$1"
}
