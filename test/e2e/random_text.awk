# Writes about `size` bytes of awkward text that `seed` decides. Each line that is not empty starts
# with a word and a whole number, and goes on with any number of words.
function below(bound) {
    return int(rand() * bound)
}

function pick(list, items) {
    return items[1 + below(split(list, items, "|"))]
}

# Lengths cluster around those at which keys and vectors change their handling.
function new_word(text, size) {
    size = below(3) ? 1 + below(9) : pick("15|16|17|23|24|25|31|32|33|63|64|65|127|128|300")
    text = substr(below(3) ? "" : PREFIX, 1, size - 1)
    while (length(text) < size + 0)
        text = text (below(8) ? pick("a|b|c|A|Z|0|7|;|;") : pick("\0|\001|\177|\200|\377|\\|\""))
    return text
}

function word(number) {
    number = int(vocabulary ^ rand())
    if (!(number in words))
        words[number] = new_word()
    return words[number]
}

function gap() {
    return below(5) ? " " : pick("\t|  | \t |" sprintf("%70s", ""))
}

BEGIN {
    srand(seed)
    PREFIX = "a-prefix-that-many-of-the-longer-keys-share-for-seventy-bytes-or-so-"
    vocabulary = pick("3|100|1000000")
    ending = pick("\n|\n|\r\n")
    # A plain start, which no reader takes for that of a compressed or UTF-16 file.
    printf "plain 1"
    for (written = 0; written < size; written += length(line) + 1) {
        line = ""
        if (below(20)) {
            line = (below(10) ? "" : gap()) word() gap() (below(2000000) - 1000000)
            for (count = below(below(10) ? 5 : 60); count > 0; count--)
                line = line gap() word()
            line = line (below(10) ? "" : gap())
        }
        printf "%s%s", ending, line
    }
    printf "%s", below(2) ? ending : ""
}
