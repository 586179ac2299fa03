#!/usr/bin/awk -f
# Gives each order its user's name:
#
#   zmr run --key-fields 2 --partition-fields 1 --map ./join_users.awk users.tsv \
#       --map ./join_orders.awk orders/ --reduce ./join.awk
BEGIN { FS = OFS = "\t" }
$2 == 0 { id = $1 ""; name = $3; next }
$1 "" == id { print $3, name, $4; next }
{ unknown++ }
END { if (unknown) print "reporter:counter:join,orders without a user," unknown > "/dev/stderr" }
