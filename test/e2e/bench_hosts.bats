# zmr bench and --report over hosts.
load common
load browser
load hosts

setup_file() {
    hosts_start a b
}

teardown_file() {
    hosts_stop
}

@test "a benchmark over hosts has the cores and the input of each" {
    needs_hosts
    seq 100 | tee "$HOSTS/a/in" >"$HOSTS/b/in"
    zmr bench --hosts a,b --sweep 1,2 --runs 1 --report b.json -- count {a,b}:"$HOST_HOME/in"
    holds b.json '([.hosts[] | select(.cores > 0).name] | sort) == ["a", "b"]'
    holds b.json '[.points[] | [.mappers, .input_records]] == [[1, 200], [2, 200]]'
    wait_until hosts_are_clean
}
