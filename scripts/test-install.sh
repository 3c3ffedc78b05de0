#!/usr/bin/env bash
# make test-install: installs pg_gpu as users do, away from this checkout, and runs an offloaded query each time.
# It needs root, and changes Debian's PostgreSQL for as long as it runs, so it is for a machine that can be thrown away.
#
#   WAYS      some of: deb git dist
#   PG_MAJOR  as for make deb

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"
# shellcheck source=scripts/lib/release.sh
source scripts/lib/release.sh

ALL_WAYS=(deb git dist)
read -ra ways <<< "${WAYS:-${ALL_WAYS[*]}}"
checkout=$PWD

remove_installed() {
    ! dpkg -s "$package" &> /dev/null || dpkg --purge "$package" > /dev/null
    rm -f "$installed" "$("$PG_CONFIG" --sharedir)"/extension/pg_gpu{.control,--*.sql}
}

install_deb() {
    scripts/deb.sh
    dpkg --install "$BUILD/${package}_$(release_version)-1_$(dpkg --print-architecture).deb"
}

# install_from FOLDER [VARIABLE=VALUE...]
install_from() {
    make -s -C "$1" -j "$(core_count)" "PG_CONFIG=$PG_CONFIG" "${@:2}"
    make -s -C "$1" install "PG_CONFIG=$PG_CONFIG" "${@:2}"
}

install_git() {
    git clone --quiet "file://$checkout" "$SCRATCH/clone"
    install_from "$SCRATCH/clone"
}

# The other two ways have the kernels, so this one shows that a build without them works.
install_dist() {
    scripts/dist.sh
    unzip -q "$BUILD/pg_gpu-$(release_version).zip" -d "$SCRATCH"
    install_from "$SCRATCH/pg_gpu-$(release_version)" NVCC= OPTIMIZE=-O0
}

check_offload() {
    local query="SELECT count(*) FROM items WHERE id % 7 = 3 AND note LIKE '%a%'" ours stock scans
    create_cluster
    start_cluster pg_gpu.devices=auto
    sql -c 'CREATE TABLE items AS SELECT id, md5(id::text) AS note FROM generate_series(1, 100000) id'
    stock=$(sql -c 'SET pg_gpu.enabled = off' -c "$query")
    ours=$(sql -c 'SET pg_gpu.force = on' -c "$query")
    scans=$(sql -c 'SELECT sum(scans) > 0 AND sum(fallbacks) = 0 FROM pg_stat_gpu')
    stop_cluster
    rm -rf "$CLUSTER"
    [[ $ours == "$stock" ]] || die "the query gave $ours instead of $stock"
    [[ $scans == t ]] || die "the query was not offloaded"
}

for way in "${ways[@]}"; do
    contains "$way" "${ALL_WAYS[@]}" || die "there is no way '$way'" "WAYS takes: ${ALL_WAYS[*]}"
done
((EUID == 0)) || die "make test-install needs root"
make_scratch
[[ -z ${PG_MAJOR:-} ]] || PG_CONFIG=$DEBIAN_POSTGRES/$PG_MAJOR/bin/pg_config
PG_MAJOR=$(debian_major)
export PG_MAJOR PG_CONFIG=$DEBIAN_POSTGRES/$PG_MAJOR/bin/pg_config
need_build_tools
need_command git git
need_command unzip unzip
prepare_machine

package=postgresql-$PG_MAJOR-pg-gpu
installed=$("$PG_CONFIG" --pkglibdir)/pg_gpu.so
[[ ! -e $installed ]] || die "$installed exists, and this test would replace it and then remove it"
trap 'abort_clusters; remove_installed; remove_scratch' EXIT
PATH=$("$PG_CONFIG" --bindir):$PATH
for way in "${ways[@]}"; do
    step "Installing from: $way"
    "install_$way"
    check_offload
    remove_installed
done
echo "${#ways[@]} passed, 0 failed"
