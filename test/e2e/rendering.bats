#!/usr/bin/env bats
load common

@test "rows sort column by column, not by their joined text" {
    printf 'a b,1\na,2\na\x01,3\n,4\n' >in
    expect_output '\t4\t1\na\t2\t1\na\x01\t3\t1\na b\t1\t1\n' count -d , -f 1,2 -r 3 in
}

@test "only cells from CSV and JSON are escaped, and they sort as they were" {
    printf 'a\\b\tc\n' >plain
    expect_output 'a\\b\tc\t1\n' count plain
    printf 'k\n"a\tb"\n"a\nb"\n"a\rb"\na\\b\na b\n' >in.csv
    expect_output 'a\\tb\t1\na\\nb\t1\na\\rb\t1\na b\t1\na\\\\b\t1\n' count -f k in.csv
    printf '{"k":"a\\nb"}\n' >in.jsonl
    expect_output 'a\\nb\t1\n' group -f k --distinct k in.jsonl
}

@test "a terminal is shown control characters escaped" {
    printf 'a\x1b[2J\xc2\x9b\n' >in
    local command
    for command in count sort 'count --to csv'; do
        script -qec "$(printf %q "$ZMR") $command -q in" /dev/null </dev/null >shown
        grep -F 'a\x1b[2J\xc2\x9b' shown
    done
}

@test "--top takes the largest first aggregate, ties by key, empty last" {
    printf 'e NA\nd -1\nc 10\nb 9.5\na 1e1\nf\n' >in
    expect_output 'a\t10\nc\t10\n' group -f 1 --sum 2 --top 2 -r 3 in
    expect_output 'a\t10\nc\t10\nb\t9.5\nd\t-1\ne\t\nf\t\n' group -f 1 --sum 2 --top all -r 3 in
    expect_output 'a\t10\nc\t10\nb\t9.5\nd\t-1\ne\t\n' group -f 1 --median 2 --top 5 in
}

@test "--top ranks means as they print" {
    printf 'b 1.0000000000000002\na 1\n' >in
    expect_output 'a\t1\nb\t1\n' group -f 1 --mean 2 --top all in
}

@test "--top equals sort and head on many keys, rising or not" {
    seq 200000 | awk '{ printf "%06d %d %d\n", $1, $1 / 3, ($1 * 7919) % 1000 }' >in
    local field rows
    for field in 2 3; do
        cut -d ' ' -f "1,$field" in | tr ' ' '\t' | sort -s -k2,2nr >expected
        for rows in 1 1000 40000; do
            zmr group -f 1 --max "$field" --top "$rows" -r 2 in | cmp - <(head -n "$rows" expected)
        done
        zmr group -f 1 --max "$field" --top all -m 1 -r 1 --memory 96M in | cmp - expected
    done
}

@test "--to jsonl names its columns" {
    printf 'count,ms\n007,1.50\nx,\n' >in.csv
    expect_output '{"count":"007","count_2":1,"p99_ms":1.5}\n{"count":"x","count_2":1,"p99_ms":null}\n' \
        group -f count --count --percentile 99:ms --to jsonl in.csv
    printf 'a\n' >in
    expect_output '{"line":"a","count":1}\n' count --to jsonl in
    expect_output '{"word":"a","count":1}\n' count -w --to jsonl in
    expect_output '{"match_1":"a","match_2":"","count":1}\n' count -e '(a)(b)?' --to jsonl in
    expect_output '{"file":"in","field_1":"a","count":1}\n' count -f @file,1 --to jsonl in
}

@test "--to jsonl is valid for any bytes" {
    python3 -c '
import random, sys
random.seed(1)
parts = [bytes([byte]) for byte in range(256) if byte not in b"\r\n"] + [c.encode() for c in "é€𝄞\x85"] * 20
sys.stdout.buffer.writelines(b"k" + b"".join(random.choices(parts, k=n % 20)) + b"\n" for n in range(3000))' >in
    zmr count --to jsonl in >out
    python3 -c '
import collections, json
counts = collections.Counter(open("in", "rb").read().split(b"\n")[:-1])
expected = [{"line": key.decode(errors="backslashreplace"), "count": counts[key]} for key in sorted(counts)]
assert [json.loads(row.decode()) for row in open("out", "rb")] == expected'
}

@test "--to csv has a header, and quotes what needs it" {
    printf 'a,b|1\nsay "hi"|\n x|-2\nx;y|3\n' >in
    expect_output 'field_1,sum_2\n" x",-2\n"a,b",1\n"say ""hi""",\n"x;y",3\n' group -d '|' -f 1 --sum 2 --to csv in
    : >empty
    expect_output 'line,count\n' count --to csv empty
    expect_output 'sum_1\n""\n' group --sum 1 --to csv empty
}

@test "--to csv keeps formulas as text and numbers as numbers" {
    printf '%s\n' '=1+1' '+a' '-2+3' '@SUM(A1)' '-5' '+1.5' '-' ' =x' $'\t=x' >in
    expect_output "line,count\n\"'\t=x\",1\n\"' =x\",1\n+1.5,1\n'+a,1\n-,1\n'-2+3,1\n-5,1\n'=1+1,1\n'@SUM(A1),1\n" \
        count --to csv in
    printf '=cmd,n\na,1\n' >in.csv
    expect_output "'=cmd,count\na,1\n" count -f =cmd --to csv in.csv
}

@test "a named capture group names its column" {
    expect_output 'z,match_2,a,count\nx,y,z,1\n' count -e '(?<z>.)(.)(?<a>.)' --to csv <<<xyz
    expect_output '{"word":"xyz","count":1}\n' count -e '(?P<word>.+)' --to jsonl <<<xyz
}
