#!/usr/bin/awk -f
# ID<TAB>NAME: the tag 0 puts a user before that user's orders.
BEGIN { FS = OFS = "\t" }
{ print $1, 0, $2 }
