# shellcheck shell=bash
# Installs Debian packages without creating, starting, stopping or upgrading a PostgreSQL cluster.

# By default, apt upgrades whatever is installed from the same source as a new package, as the server is with its headers.
APT_LEAST=(--no-install-recommends --no-upgrade -o APT::Get::Upgrade-By-Source-Package=false)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_use_apt() { has_command apt-get && { ((EUID == 0)) || has_command sudo; }; }

apt_update_once() {
    [[ -z ${APT_IS_UPDATED:-} ]] || return 0
    APT_IS_UPDATED=1
    as_root apt-get update -qq || echo "warning: apt-get update failed; using the old package lists" >&2
}

# Prints the version that apt would install, or fails.
apt_candidate() {
    LC_ALL=C apt-cache -o APT::Cmd::Pattern-Only=true policy "$1" |
        awk '$1 == "Candidate:" && $2 != "(none)" { print $2; found = 1 } END { exit !found }'
}

# apt_matching PACKAGE INSTALLED: prints "PACKAGE=VERSION" if apt has it in the other's version, and else "PACKAGE".
apt_matching() {
    local version
    version=$(dpkg-query --show --showformat '${Version}' "$2" 2> /dev/null) || true
    if [[ -n $version && $(apt-cache madison "$1") == *" $version |"* ]]; then echo "$1=$version"; else echo "$1"; fi
}

# Prints "NAME" for each package that installing these would add, and "NAME [VERSION]" for each that
# it would upgrade.
apt_plan() {
    LC_ALL=C apt-get --simulate "${APT_LEAST[@]}" install "$@" |
        awk '$1 == "Inst" { print $2 ($3 ~ /^\[/ ? " " $3 : "") }'
}

apt_install() {
    local plan stubs=$SCRATCH/apt-stubs program
    plan=$(apt_plan "$@") || return
    if grep -qE '^postgresql-[0-9]+ \[' <<< "$plan"; then
        die "installing $* would upgrade this machine's PostgreSQL server, which restarts its clusters" \
            "When that suits you, run: apt-get install $*"
    fi

    # Package scripts find these programs in PATH, so stand-ins silence them for this one run and
    # the system's own policy stays as it is.
    mkdir -p "$stubs"
    for program in pg_createcluster invoke-rc.d deb-systemd-invoke; do
        ln -sf /bin/true "$stubs/$program"
    done
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get install -q -y "${APT_LEAST[@]}" --no-remove \
        -o DPkg::Lock::Timeout=300 -o "DPkg::Path=$stubs:/usr/sbin:/usr/bin:/sbin:/bin" "$@" < /dev/null
}
