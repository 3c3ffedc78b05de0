# shellcheck shell=bash
# PostgreSQL's source, from Debian's source package. It needs no root, and leaves apt's own lists and sources alone.

# Runs apt-get or apt-cache on private lists of source packages, made from the system's list of binary ones.
apt_for_source() {
    local state=$SCRATCH/apt file
    local options=(-o "Dir::Etc::SourceList=/dev/null" -o "Dir::Etc::SourceParts=$state/sources"
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)")
    if [[ ! -d $state ]]; then
        mkdir -p "$state"/{sources,lists/partial,cache}
        for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
            grep -qsiE 'debian|ubuntu|postgresql' "$file" || continue
            sed -E '/^deb-src /d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" > "$state/sources/${file##*/}"
        done
        apt-get "${options[@]}" update -qq >&2 || echo "warning: not every list of source packages could be read" >&2
    fi
    "$1" "${options[@]}" "${@:2}"
}

# fetch_source VERSION: sets PG_SOURCE to a tree of that version, such as 15.8, or else the newest of its major version.
fetch_source() {
    local package=postgresql-${1%%.*} versions version
    PG_SOURCE=$BUILD/data/postgresql-$1
    [[ ! -d $PG_SOURCE ]] || return 0
    has_command apt-get || die "PostgreSQL's source comes by apt, which is missing" "Set PG_SOURCE to a tree of version $1."
    versions=$(apt_for_source apt-cache showsrc --only-source "$package" | sed -n 's/^Version: //p' | sort -rV) || true
    mkdir -p "$SCRATCH/source/tree" "$BUILD/data"
    # A mirror may list a version that it no longer has.
    for version in $(grep -F -- "$1-" <<< "$versions" || true) $versions; do
        step "Fetching the source package $package $version"
        (cd "$SCRATCH/source" && apt_for_source apt-get source -qq --only-source --download-only "$package=$version") ||
            continue
        tar -xf "$SCRATCH/source/${package}_${version%%-*}.orig.tar.bz2" -C "$SCRATCH/source/tree" --strip-components=1 \
            --no-same-owner
        mv "$SCRATCH/source/tree" "$PG_SOURCE"
        return
    done
    die "no source package of PostgreSQL ${1%%.*} could be fetched" "Set PG_SOURCE to a tree of version $1."
}
