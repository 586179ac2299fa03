# Reads lines of "pid ppid KiB", and prints the MiB that the descendants of `job` hold together.
{
    parent[$1] = $2
    size[$1] = $3
}

END {
    for (pid in size) {
        for (up = parent[pid]; up != job && up in parent;)
            up = parent[up]
        if (up == job)
            total += size[pid]
    }
    printf "%d\n", total / 1024
}
