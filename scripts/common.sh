# shellcheck shell=bash
# What the scripts share: installing packages and building. None of it touches stdin or stdout.
set -euo pipefail

ROOT=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# packages_of GROUP...: the names in those groups of packages.txt.
packages_of() {
    local group name
    while read -r group name; do
        if [[ -n $name && " $* " == *" $group "* ]]; then echo "$name"; fi
    done <"$ROOT/scripts/packages.txt" | xargs -n 1
}

# install_packages GROUP...: installs the missing ones. Without apt, that is left to the user.
install_packages() {
    local missing as_root=()
    command -v apt-get >/dev/null || return 0
    mapfile -t missing < <(packages_of "$@" | grep -vxFf <(installed_packages))
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, please run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    quietly "${as_root[@]}" "$ROOT/scripts/install-packages.sh" "${missing[@]}" ||
        die "could not install these packages: ${missing[*]}"
}

installed_packages() {
    dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'
}

# install_from_conda PREFIX PACKAGE...: for the few programs that Debian lacks.
install_from_conda() {
    local prefix=$1 conda
    shift
    conda=$(type -P micromamba mamba conda | sed -n 1p) || true
    [[ -n $conda ]] || return 1
    say "installing from conda-forge into $prefix: $*"
    quietly "$conda" create -y -p "$prefix" --override-channels -c conda-forge "$@"
}

# build FOLDER TARGET [MESON-OPTION...]. The lock lets several scripts share a pipeline.
build() {
    local folder=$ROOT/$1 target=$2
    shift 2
    {
        flock 9
        if [[ ! -e $folder/build.ninja ]]; then
            say "building in $folder"
            quietly meson setup "$folder" "$ROOT" "$@" ||
                die "the build needs these, by their Debian names: $(packages_of build | xargs)"
        fi
        quietly ninja -C "$folder" "$target"
    } 9<"$ROOT/meson.build"
}

# build_sanitized FOLDER TARGET [CFLAG...]: with ASan and UBSan, where any finding is fatal.
build_sanitized() {
    CC=clang build "$1" "$2" -Dtests=true -Dwerror=true -Dbuildtype=debugoptimized \
        -Db_sanitize=address,undefined -Db_lundef=false -Dc_args="-fno-sanitize-recover=all ${*:3}"
}
