# shellcheck shell=bash
# Finds what a script needs and installs what is missing, saying so first.
# The need_* functions only look and add to MISSING; install_missing alone uses apt and the network.

SUPPORTED_MAJORS=(18 17 16 15)
DEBIAN_POSTGRES=/usr/lib/postgresql

# Package names, in which MAJOR stands for the version that debian_major picks.
MISSING=()

# need_command COMMAND PACKAGE
need_command() { has_command "$1" || MISSING+=("$2"); }

# need_header HEADER PACKAGE
need_header() {
    local includes=()
    [[ ! -x ${PG_CONFIG:-} ]] || includes=(-I "$("$PG_CONFIG" --includedir)")
    "${CXX:-g++}" "${includes[@]}" -E -x c++ - <<< "#include <$1>" &> /dev/null || MISSING+=("$2")
}

postgres_major() { "$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'; }

# Whether this pg_config belongs to a supported version that has both its server and its headers.
is_usable_postgres() {
    [[ -x $1 ]] && contains "$(postgres_major "$1" 2> /dev/null)" "${SUPPORTED_MAJORS[@]}" &&
        [[ -x $("$1" --bindir)/postgres && -f $("$1" --includedir-server)/postgres.h ]]
}

# Sets PG_CONFIG to the full path of a usable installation, or fails.
find_postgres() {
    local candidates=(pg_config) candidate major
    for major in "${SUPPORTED_MAJORS[@]}"; do
        candidates+=("$DEBIAN_POSTGRES/$major/bin/pg_config")
    done
    [[ -z ${PG_CONFIG:-} ]] || candidates=("$PG_CONFIG")
    for candidate in "${candidates[@]}"; do
        if candidate=$(command -v "$candidate") && is_usable_postgres "$candidate"; then
            PG_CONFIG=$("$candidate" --bindir)/pg_config
            return
        fi
    done
    return 1
}

die_without_postgres() {
    die "${PG_CONFIG:-pg_config} does not lead to a PostgreSQL 15 to 18 with its server and headers" \
        "Set PG_CONFIG to the pg_config of such an installation."
}

need_postgres() {
    find_postgres && return
    [[ -z ${PG_CONFIG:-} || $PG_CONFIG == "$DEBIAN_POSTGRES"/* ]] || die_without_postgres
    MISSING+=(postgresql-MAJOR postgresql-server-dev-MAJOR)
}

need_build_tools() {
    need_command "${CXX:-g++}" g++
    need_command make make
    need_postgres
    # PostgreSQL's headers include these, but its development package does not depend on them.
    need_header unicode/ucol.h libicu-dev
}

# Prints the folder that holds pgTAP, or fails. It is plain SQL, so any version's copy will do.
find_pgtap() {
    local folders=(/usr/share/postgresql/*/extension) folder
    [[ ! -x ${PG_CONFIG:-} ]] || folders=("$("$PG_CONFIG" --sharedir)/extension" "${folders[@]}")
    [[ -z ${PG_TAP_DIR:-} ]] || folders=("$PG_TAP_DIR")
    for folder in "${folders[@]}"; do
        [[ -f $folder/pgtap.control ]] && echo "$folder" && return
    done
    return 1
}

need_pgtap() { find_pgtap > /dev/null || MISSING+=(postgresql-MAJOR-pgtap); }

# The version to take from apt: the one asked for, else one that is installed, else the newest.
debian_major() {
    local majors=("${SUPPORTED_MAJORS[@]}") major
    if [[ ${PG_CONFIG:-} =~ ^$DEBIAN_POSTGRES/([0-9]+)/ ]]; then
        contains "${BASH_REMATCH[1]}" "${majors[@]}" || die_without_postgres
        majors=("${BASH_REMATCH[1]}")
    fi
    for major in "${majors[@]}"; do
        [[ -x $DEBIAN_POSTGRES/$major/bin/postgres ]] && echo "$major" && return
    done
    for major in "${majors[@]}"; do
        apt_candidate "postgresql-$major" > /dev/null && echo "$major" && return
    done
    die "this distribution's packages have none of these PostgreSQL versions: ${majors[*]}" \
        "Debian 12, Ubuntu 24.04 and later have one, as has PostgreSQL's own apt repository." \
        "Or install it another way and set PG_CONFIG to its pg_config."
}

install_missing() {
    ((${#MISSING[@]} > 0)) || return 0
    local names=${MISSING[*]//-MAJOR/} major headers
    can_use_apt || die "these are missing: $names" \
        "Install them, or run this on Debian or Ubuntu as root or as a user with sudo."
    step "Installing what is missing with apt: $names"
    apt_update_once
    if [[ ${MISSING[*]} == *MAJOR* ]]; then
        major=$(debian_major)
        headers=$(apt_matching "postgresql-server-dev-$major" "postgresql-$major")
        MISSING=("${MISSING[@]/postgresql-server-dev-MAJOR/$headers}")
        MISSING=("${MISSING[@]//MAJOR/$major}")
    fi
    apt_install "${MISSING[@]}" || die "could not install ${MISSING[*]}"
    MISSING=()
}

# On a machine with a card, installs nvcc if apt has one that leaves the driver alone.
# Failure is no error: the build then has the CPU device, and check_gpu_in_use says so.
offer_nvcc() {
    if [[ -v NVCC ]] || find_nvcc > /dev/null || ! has_gpu || ! can_use_apt; then
        return 0
    fi
    step "This machine has a GPU but no nvcc: looking for it with apt"
    apt_update_once
    local driver_cuda package version plan
    driver_cuda=$(nvidia-smi 2> /dev/null | sed -nE 's/.*CUDA Version: *([0-9]+)\.([0-9]+).*/\1-\2/p') || true
    for package in ${driver_cuda:+"cuda-nvcc-$driver_cuda"} nvidia-cuda-toolkit; do
        version=$(apt_candidate "$package") || continue
        dpkg --compare-versions "$version" ge 12 || continue # the first to compile C++20
        plan=$(apt_plan "$package") || continue
        grep -qE '^(libcuda1|libnvidia-(compute|ptxjit|ml1)|nvidia-(driver|kernel|dkms))' <<< "$plan" && continue
        step "Installing $package with apt"
        apt_install "$package" && break
    done
    return 0
}

# Installs what the need_* calls so far found missing, and settles PG_CONFIG.
prepare_machine() {
    if ! is_on "${PREBUILT:-}"; then
        install_missing
        offer_nvcc
    fi
    find_postgres || die_without_postgres
}
