#!/usr/bin/env bats
# --json
load common

@test "paths reach into objects and arrays" {
    echo '{"req":{"method":"GET"},"tags":["a","b"],"x.y":1.50,"n":null,"ok":true}' >a.jsonl
    expect_output 'GET\tb\t1.50\t\ttrue\t["a","b"]\t1\n' count -f req.method,tags.1,x.y,n,ok,tags a.jsonl
}

@test "strings are unescaped, and the output escapes what would break a row" {
    printf '%s\n' '{"k":"a\tb\n\\"}' '{"k":"\u00e9"}' '{"k":"é"}' >a.jsonl
    expect_output 'a\\tb\\n\\\\\t1\né\t2\n' count -f k a.jsonl
}

@test "the name selects the format in any case and under a wrapper" {
    echo '{"k":1}' | tee A.NDJSON plain.txt | gzip >b.jsonl.gz
    expect_output '1\t2\n' count -f k A.NDJSON b.jsonl.gz
    expect_failure 2 '--json' count -f k plain.txt
    expect_output '1\t1\n' count --json -f k <plain.txt
}

@test "blank lines, a byte-order mark, CRLF and the split size change nothing" {
    printf '\xef\xbb\xbf{"k":"a","v":0.1}\r\n\r\n \t\r\n{ "v": "0.2", "k": "a" }\r\n{"v":null}' >a.jsonl
    for split in 1 7 file; do
        expect_output '\t1\t\na\t2\t0.3\n' group -f k --count --sum v --split "$split" a.jsonl
    done
}

@test "a line that is no object fails with its place, unless --skip-bad drops it" {
    for bad in '{"k":1,}' '{"k":1' '{"k":01}' '{"k":1}{"k":1}' '{"k":1,"x":[tru]}' '[1]' 7 "{'k':1}"; do
        printf '%s\n' '{"k":1}' "$bad" '{"k":1}' >a.jsonl
        expect_failure 1 'a.jsonl, line 2: .* is no JSON object.*--skip-bad' count -f k a.jsonl
    done
    printf '{"k":1}\n\xef\xbb\xbf{"k":1}\n' >joined.jsonl
    expect_failure 1 'line 2: .*byte-order mark' count -f k joined.jsonl
    run --separate-stderr -0 zmr count -q -f k --skip-bad a.jsonl
    # shellcheck disable=SC2154 # run sets it
    [[ $output == $'1\t2' && $stderr == 'zmr: --skip-bad dropped 1 record' ]]
}

@test "an array and pretty-printed JSON are named as such, at any split size" {
    echo '[{"k":1},{"k":2}]' >array
    printf '[\n  {\n    "k": 1\n  }\n]\n' >pretty-array
    printf '{\n  "k": 1\n}\n' >pretty
    printf '{ "k": 1,\n  "v": 2 }\n' >wrapped
    expect_failure 1 'array, line 1: .*JSON array.*jq' count --json -f k array
    expect_failure 1 'JSON array' count --json -f k pretty-array
    for split in 1 file; do
        expect_failure 1 'one object a line' count --json -f k --split "$split" pretty-array
        expect_failure 1 'pretty-printed' count --json -f k --split "$split" pretty
        expect_failure 1 'pretty-printed' count --json -f k --split "$split" wrapped
    done
}

@test "nesting past the limit is refused" {
    {
        printf '{"k":'
        head -c 5000000 /dev/zero | tr '\0' '['
    } >a.jsonl
    expect_failure 1 'a.jsonl, line 1: JSON nests more than 1024 deep at byte 1029' count -f k a.jsonl
}

@test "a field that no record has is an error with the names seen" {
    printf '%s\n' '{"buyer":{"city":"Lyon"}}' '{"amount":1}' >a.jsonl
    expect_failure 1 "no record has a field 'city'.*amount, buyer.city" count -f city a.jsonl
    expect_failure 1 "no record has a field 'x'" count -f amount --where x=1 a.jsonl
    : >empty.jsonl
    expect_output '' count -f city empty.jsonl
}

@test "one record with the field is enough, among thousands of other names" {
    seq 3000 | sed 's/.*/{"name&":1}/' >a.jsonl
    echo '{"k":null}' >>a.jsonl
    expect_output '\t3001\n' count -f k --split 100 a.jsonl
    [[ $(zmr sort -f k --split 100 a.jsonl | wc -l) == 3001 ]]
}

@test "a field that only the CSV files of a job have is no error" {
    printf 'k,v\na,1\n' >a.csv
    echo '{"v":2}' >b.jsonl
    expect_output '\t2\na\t1\n' group -f k --sum v a.csv b.jsonl
}
