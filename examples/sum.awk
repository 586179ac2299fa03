#!/usr/bin/awk -f
# A reduce, and a combine: KEY<TAB>SUM for each key.
BEGIN { FS = "\t" }
NR > 1 && $1 "" != key { printf "%s\t%.0f\n", key, sum; sum = 0 }
{ key = $1 ""; sum += $2 }
END { if (NR) printf "%s\t%.0f\n", key, sum }
