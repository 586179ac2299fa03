#!/usr/bin/env bats
# Whoever lacks the key can neither read nor do anything, and names stay data.
# shellcheck disable=SC2016
load common
load programs
load hosts

setup_file() {
    hosts_start a b
    [[ -n ${HOSTS:-} ]] || return 0
    export PEER=$HOSTS/shared/peer KEY=$HOSTS/shared/key
    cc "$BATS_TEST_DIRNAME/jobs/peer.c" -o "$PEER" -lzmq
    "$ZMR" keygen "$KEY"
}

teardown_file() { hosts_stop; }
teardown() { hosts_reset; }

@test "a job on one machine opens no TCP port, whatever czmq's variables say" {
    needs_hosts
    echo x >in
    ZSYS_LOGSENDER=tcp://127.0.0.1:7470 ZSYS_IO_THREADS=0 expect_output 'tcp://127.0.0.1:7470\n' \
        run --map "ss -Htan 'sport != 22'; echo \$ZSYS_LOGSENDER" in
}

@test "a capture of a job's traffic holds no input, script, name or result" {
    needs_hosts
    # Short lines, each in a file of its own, are not compressed on the way.
    mkdir private-folder
    for i in {1..20}; do echo "private-word-$i" >"private-folder/$i"; done
    script private-script <<<'cat # private-comment'
    capture_start a
    zmr run --hosts a --map ./private-script --reduce cat private-folder >out
    capture_stop a
    [[ $(grep -c private-word out) == 20 ]]
    (($(grep -ao CURVE capture | wc -l) >= 10))
    run ! grep -a private capture
}

@test "no socket of a running job admits a peer without the key, and the job goes on" {
    needs_hosts
    echo x >in
    rm -f "$HOSTS"/shared/{go,held}
    zmr run --listen 7470 --key "$KEY" --hosts a -m 1 -r 1 in >out 2>errors --reduce cat \
        --map "cd $HOSTS/shared; touch held; until [ -e go ]; do sleep 0.02; done; cat" 3>&- &
    local job=$! endpoints endpoint host
    wait_until test -e "$HOSTS/shared/held"
    mapfile -t endpoints < <(for host in lead a; do
        on "$host" ss -Hltn 'sport != 22' | awk '{ print $4 }' | sed "s|.*:|tcp://$(address_of "$host"):|"
    done)
    ((${#endpoints[@]} >= 10))
    for how in none plain wrong public; do
        [[ $(on b timeout 30 "$PEER" "$how" "$(<"$KEY")" "${endpoints[@]}") == 0 ]]
    done
    [[ $(on b timeout 30 "$PEER" right "$(<"$KEY")" "${endpoints[@]}") == "${#endpoints[@]}" ]]
    for endpoint in "${endpoints[@]}"; do
        endpoint=${endpoint#tcp://}
        on b bash -c "printf 'GET / HTTP/1.0' >/dev/tcp/${endpoint/://}"
    done

    # The key is in no process's arguments or environment.
    for pid in $(processes_on lead .) $(processes_on a .); do
        run ! grep -saF "$(<"$KEY")" "/proc/$pid/cmdline" "/proc/$pid/environ"
    done
    "$ZMR" keygen "$HOSTS/b/other"
    run -1 on b timeout 30 "$ZMR" mapper --join lead:7470 --key other
    [[ $output == *'lead:7470 refuses this key'*--key* ]]

    touch "$HOSTS/shared/go"
    wait "$job"
    cmp in out
    diff /dev/null errors
}

@test "a worker tells another protocol version, or another service, from a coordinator" {
    needs_hosts
    on a timeout 30 "$PEER" newer "$(<"$KEY")" 'tcp://*:7470' 3>&- &
    expect_failure 1 'a:7470 speaks another protocol version.*same zmr' mapper --join a:7470 --key "$KEY"
    expect_failure 1 'a:22 .*no coordinator' reducer --join a:22 --key "$KEY"
}

@test "paths with spaces, quotes, semicolons and dashes stay data" {
    needs_hosts
    local names=('a b' "it's" '"q"' 'x; touch bad' '$(touch bad)' '`touch bad`' -rf - $'new\nline'
        '[1]*' 'a:b' $'\xff=\\')
    for name in "${names[@]}"; do echo x >"$HOSTS/a/$name"; done
    expect_output "x\t${#names[@]}\n" count "${names[@]/#/a:}"
    expect_failure 1 'cannot read none; touch bad' count 'a:none; touch bad'
    expect_output 'x\t1\n' count --include "*'*" --exclude '$(touch bad)' a:
    [[ ! -e bad && ! -e $HOSTS/a/bad ]]

    echo local >a:b
    expect_output 'local\t2\n' count a:b ./a:b
}

@test "hosts with spaces, quotes, semicolons and dashes stay data" {
    needs_hosts
    echo x | tee in >"$HOSTS/a/in"
    script login <<<'printf "%s\n" "$1" >>logins; exec ssh a "$2"'
    local host=$'we ird\'; touch bad "$(touch bad)'
    expect_output "$host\t1\n" count -f @host --ssh ./login "$host:in"
    [[ $(<logins) == "$host" ]]
    expect_failure 1 'cannot start workers on' count --hosts "$host" in
    expect_failure 2 'not the name of a host' count --hosts '-oProxyCommand=touch bad' in
    expect_failure 2 'not the name of a host' count -- '-oProxyCommand=touch bad:in'
    expect_failure 2 'not the name of a host' count 'root@-v:in'
    [[ ! -e bad && ! -e $HOSTS/a/bad ]]
}
