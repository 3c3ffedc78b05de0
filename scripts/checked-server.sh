#!/usr/bin/env bash
# Builds a PostgreSQL with assertions from Debian's source package, for testing pg_gpu against.
#
#   scripts/checked-server.sh MAJOR PREFIX
#
# The source stays in PREFIX/source, where make test-upstream finds it. PG_SOURCE names another tree to build.

prefix=$(realpath -m "${2:-.}")
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"
# shellcheck source=scripts/lib/source.sh
source scripts/lib/source.sh

{ (($# == 2)) && contains "$1" "${SUPPORTED_MAJORS[@]}"; } || die "usage: $0 MAJOR PREFIX" "MAJOR is 15 to 18."
umask 022
make_scratch
for tool in gcc g++ make bison flex bzip2 perl pkg-config; do
    need_command "$tool" "$tool"
done
need_header unicode/ucol.h libicu-dev
install_missing
[[ -n ${PG_SOURCE:-} ]] || fetch_source "$1"

step "Building PostgreSQL $1 with assertions in $prefix"
source=$(realpath "$PG_SOURCE")
mkdir -p "$SCRATCH/objects" "$prefix/source"
cp -rT "$source" "$prefix/source"
(
    cd "$SCRATCH/objects"
    "$source/configure" "--prefix=$prefix" --enable-cassert --with-icu --without-readline --without-zlib CFLAGS=-O1 &&
        make -j "$(core_count)" world-bin && make install-world-bin
) &> "$SCRATCH/build.log" || {
    tail -n 30 "$SCRATCH/build.log" >&2
    die "PostgreSQL did not build; the end of the log is above"
}
