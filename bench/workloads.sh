# shellcheck shell=bash disable=SC2016,SC2034
# The benchmark's table. Each row is
#
#   workload NAME TARGET INPUT JOB PEER...
#
# where TARGET is the ratio that zmr should reach over the fastest PEER. The commands are run with
# IN and OUT set; peers.sh defines the peers, and inputs.sh the inputs.

BYTES_MAP='{ print $7 "\t" $10 }'
BYTES_REDUCE='$1 != url { if (NR > 1) printf "%s\t%.0f\n", url, sum; url = $1; sum = 0 }
    { sum += $2 } END { if (NR) printf "%s\t%.0f\n", url, sum }'

by_status='duckdb "SELECT status, count(*) FROM $(log) GROUP BY 1 ORDER BY 1"'
by_status_in_folder='duckdb "SELECT status, count(*) FROM $(log "$IN*") GROUP BY 1 ORDER BY 1"'
by_url='duckdb "SELECT url, count(*) FROM $(log) GROUP BY 1 ORDER BY 1"'
by_word=('duckdb "$(words line)"' 'polars words')
sum_by_id=('duckdb "$(sums)"' 'polars sums')
sort_lines=('duckdb "SELECT line FROM $(lines) ORDER BY 1"' 'polars lines')

group main
workload status 4 access.log 'zmr count -f 9' "$by_status" 'polars count " " 9'
workload urls 3 access.log 'zmr count -f 7' "$by_url" 'polars count " " 7'
workload english 6 english.txt 'zmr count -w' "${by_word[@]}"
workload kernel 5 kernel.txt 'zmr count -w' "${by_word[@]}"
workload temps 4 temps.txt 'zmr group -d ";" -f 1 --min 2 --mean 2 --max 2' \
    'duckdb "SELECT station, min(t), avg(t), max(t)
        FROM $(text "chr(59)" "station: VARCHAR, t: DOUBLE") GROUP BY 1 ORDER BY 1"' 'polars temps'
workload ids 3 ids.txt 'zmr group -f 1 --sum 2' "${sum_by_id[@]}"
workload sort 2 ids.txt 'zmr sort' "${sort_lines[@]}"
workload imports 1.5 jdk/ 'zmr count --include "*.java" -e "^import (.*);"' ripgrep
workload tiny 1 tiny.log 'zmr count -f 9' "$by_status"
workload streaming 1.7 access.log \
    'zmr run --map "mawk ${BYTES_MAP@Q}" --reduce "mawk ${BYTES_REDUCE@Q}"' gnu_parallel
workload gzip 2 gzip/ 'zmr count --log -f status' "$by_status_in_folder" 'polars count " " 9'
workload csv 3 sales.csv 'zmr group -f city --sum amount' \
    'duckdb "SELECT city, sum(amount) FROM $(sales) GROUP BY 1 ORDER BY 1"' 'polars sales'
workload json 2.5 orders.jsonl 'zmr group -f buyer.city --sum amount' \
    'duckdb "SELECT buyer.city, sum(amount) FROM $(orders) GROUP BY 1 ORDER BY 1"' 'polars orders'

group features
workload c-job 3 english.txt 'zmr run --job "$ROOT/build/examples/wordcount.so" --partitions 1' \
    "${by_word[0]}"
workload distinct 2 access.log 'zmr group -f 7 --distinct 1' \
    'duckdb "SELECT url, count(DISTINCT ip) FROM $(log) GROUP BY 1 ORDER BY 1"'
workload percentile 2 sales.csv 'zmr group -f city --percentile 99:amount' \
    'duckdb "SELECT city, quantile_cont(amount, 0.99) FROM $(sales) GROUP BY 1 ORDER BY 1"'
workload where 2 access.log 'zmr count -f 7 --where "9>=400"' \
    'duckdb "SELECT url, count(*) FROM $(log) WHERE status >= 400 GROUP BY 1 ORDER BY 1"'
workload lower 2 english.txt 'zmr count -w --lower' 'duckdb "$(words "lower(line)")"'
workload two-columns 2 access.log 'zmr count -f 7,9' \
    'duckdb "SELECT url, status, count(*) FROM $(log) GROUP BY 1, 2 ORDER BY 1, 2"'
workload top 2 access.log 'zmr count -f 7 --top 10' \
    'duckdb "SELECT url, count(*) FROM $(log) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"'

group wide
for shape in long-keys prefix hot unique crlf; do
    workload "$shape" 1 "$shape.txt" 'zmr group -f 1 --sum 2' "${sum_by_id[@]}"
done
for shape in long-keys prefix hot; do
    workload "sort-$shape" 1 "$shape.txt" 'zmr sort' "${sort_lines[@]}"
done
workload foreign 1 foreign.txt 'zmr count -w' "${by_word[@]}"
workload foreign-lower 1 foreign.txt 'zmr count -w --lower' 'duckdb "$(words "lower(line)")"'
workload wide-rows 1 wide.txt 'zmr count -f 150' \
    'duckdb "SELECT c150, count(*) FROM $(text "chr(9)" "$(printf "c%d: VARCHAR," {1..150})")
        GROUP BY 1 ORDER BY 1"' 'polars count "$(printf "\t")" 150'
workload stdin 1 medium.log 'zmr_piped count -f 7' \
    'duckdb_piped "SELECT url, count(*) FROM $(log /dev/stdin) GROUP BY 1 ORDER BY 1"'
workload many-files 1 files/ 'zmr count -f 9' "$by_status_in_folder" 'polars count " " 9'
workload small 1 small.log 'zmr count -f 7' "$by_url" 'polars count " " 7'
# DuckDB gets twice the memory, since within 256 MiB it does not always finish.
workload spill 1 ids.txt 'zmr group -f 1 --sum 2 --memory 256M' \
    'duckdb "$(sums)" "SET memory_limit = \"512MiB\";"'
workload sort-spill 1 ids.txt 'zmr sort --memory 256M' \
    "${sort_lines[0]}"' "SET memory_limit = \"512MiB\";"'
