# shellcheck shell=bash
# The peers, each in its best form. They read $IN and write the sorted result to $OUT.

duckdb() {
    "$PEERS/bin/duckdb" -c "SET enable_progress_bar = false; ${2:-}
        COPY ($1) TO '$OUT' (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')"
}

# The same, reading from a pipe.
duckdb_piped() {
    duckdb "$1" < <(cat "$IN")
}

# text SEPARATOR COLUMNS [PATH]: SQL for the leading columns of text with no header or quoting.
text() {
    echo "read_csv('${3:-$IN}', delim = $1, columns = {$2}, header = false, auto_detect = false,
        quote = '', escape = '', strict_mode = false)"
}

# log [PATH]: SQL for an access log, cut at spaces.
log() {
    text "' '" "ip: VARCHAR, ident: VARCHAR, login: VARCHAR, stamp: VARCHAR, zone: VARCHAR,
        method: VARCHAR, url: VARCHAR, protocol: VARCHAR, status: SMALLINT, bytes: INTEGER" "$@"
}

lines() {
    text 'chr(1)' 'line: VARCHAR'
}

# words EXPRESSION: SQL that counts the words of that expression of `line`.
words() {
    echo "SELECT word, count(*) FROM (SELECT unnest(string_split(replace($1, chr(9), ' '), ' '))
        AS word FROM $(lines)) WHERE word <> '' GROUP BY 1 ORDER BY 1"
}

sums() {
    echo "SELECT id, sum(n) FROM $(text 'chr(9)' 'id: VARCHAR, n: INTEGER') GROUP BY 1 ORDER BY 1"
}

sales() {
    echo "read_csv('$IN', header = true, auto_detect = false, quote = '\"', escape = '\"',
        columns = {id: BIGINT, date: DATE, city: VARCHAR, product: VARCHAR, quantity: INTEGER,
        amount: DOUBLE})"
}

orders() {
    echo "read_ndjson('$IN', columns = {buyer: 'STRUCT(city VARCHAR)', amount: DOUBLE})"
}

polars() {
    "$PEERS/bin/python" "$ROOT/bench/polars_peer.py" "$IN" "$OUT" "$@"
}

ripgrep() {
    rg --no-ignore --no-filename -g '*.java' -or "\$1" '^import (.*);' "$IN" |
        mawk '{ count[$0]++ } END { for (key in count) print key "\t" count[key] }' | sort >"$OUT"
}

gnu_parallel() {
    parallel --will-cite --pipepart -a "$IN" --block -1 -q mawk "$BYTES_MAP" |
        sort -S 2G | mawk "$BYTES_REDUCE" >"$OUT"
}
