# in_browser FILE WIDTH EXPRESSION: opens the page in Chromium at that width, and prints the value
# of the JavaScript expression as JSON. It may use `page`, the document, and `all(SELECTOR)`.
in_browser() {
    local sandbox=()
    ((EUID != 0)) || sandbox=(--no-sandbox)
    cat >harness.html <<END
<!doctype html><meta charset=utf-8><pre id=answer></pre>
<script>
function examine(page) {
    const all = selector => [...page.querySelectorAll(selector)];
    answer.textContent = 'ANSWER' + JSON.stringify($3)
        .replace(/[^ -~]|[<>&]/g, c => '\\\\u' + c.charCodeAt(0).toString(16).padStart(4, '0'));
}
</script>
<iframe src="$1" width=$2 height=900 onload="examine(this.contentDocument)"></iframe>
END
    HOME=$BATS_TEST_TMPDIR TMPDIR=/tmp timeout 120 chromium "${sandbox[@]}" --headless --disable-gpu \
        --disable-quic --no-first-run --disable-background-networking --disable-component-update \
        --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --allow-file-access-from-files \
        --user-data-dir="$BATS_TEST_TMPDIR/profile" --dump-dom "file://$PWD/harness.html" \
        2>browser.log | sed -n 's/.*<pre id="answer">ANSWER\(.*\)<\/pre>.*/\1/p'
}

needs_browser() {
    command -v chromium >/dev/null || skip "chromium is not installed"
}

# holds FILE FILTER [JQ-ARGUMENT...]: the filter is true of the JSON file.
holds() {
    [[ $(jq "${@:3}" "$2" "$1") == true ]] || {
        echo "not true of $1: $2"
        head -c 6000 "$1"
        return 1
    }
}
