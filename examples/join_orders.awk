#!/usr/bin/awk -f
# ORDER<TAB>USER ID<TAB>AMOUNT
BEGIN { FS = OFS = "\t" }
{ print $2, 1, $1, $3 }
