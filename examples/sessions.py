#!/usr/bin/env python3
"""Cuts each user's clicks, USER<TAB>SECONDS, into sessions at pauses of over half an hour.

zmr run --key-fields 2 --partition-fields 1 \
    --map './sessions.py map' --reduce './sessions.py reduce' clicks/
"""

import sys
from itertools import groupby

PAUSE_SECONDS = 30 * 60


def map_clicks() -> None:
    for line in sys.stdin:
        user, seconds = line.rstrip("\n").split("\t")
        # Keys sort as bytes, so times need one width.
        print(f"{user}\t{int(seconds):012d}")


def reduce_clicks() -> None:
    clicks = (line.rstrip("\n").split("\t") for line in sys.stdin)
    for user, group in groupby(clicks, key=lambda click: click[0]):
        times = (int(seconds) for _, seconds in group)
        start = last = next(times)
        count = 1
        for time in times:
            if time - last > PAUSE_SECONDS:
                print(user, start, last, count, sep="\t")
                start, count = time, 0
            last = time
            count += 1
        print(user, start, last, count, sep="\t")


if __name__ == "__main__":
    {"map": map_clicks, "reduce": reduce_clicks}[sys.argv[1]]()
