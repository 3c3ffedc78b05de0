#!/usr/bin/env bash
# make deb: builds a Debian package for one of the distribution's PostgreSQL versions, and puts it in BUILD.
#
#   PG_MAJOR        the version; by default the one that is installed, or else the newest
#   NVCC            the CUDA compiler; set it to nothing for a package with the CPU device alone
#   DEB_MAINTAINER  the package's maintainer, as "Name <address>"

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"
# shellcheck source=scripts/lib/release.sh
source scripts/lib/release.sh

has_command dpkg-deb || die "make deb needs Debian or a derivative of it" "Elsewhere, use make install."
[[ -z ${PG_MAJOR:-} ]] || contains "$PG_MAJOR" "${SUPPORTED_MAJORS[@]}" ||
    die "PG_MAJOR must be one of ${SUPPORTED_MAJORS[*]}, not '$PG_MAJOR'"
[[ -z ${PG_MAJOR:-} ]] || PG_CONFIG=$DEBIAN_POSTGRES/$PG_MAJOR/bin/pg_config
[[ ${PG_CONFIG:-$DEBIAN_POSTGRES/} == "$DEBIAN_POSTGRES"/* ]] ||
    die "$PG_CONFIG does not belong to a Debian package of PostgreSQL" "Set PG_MAJOR in place of PG_CONFIG."
if ! find_nvcc > /dev/null && [[ ${NVCC-unset} != '' ]]; then
    die "nvcc was not found, so the package would have no GPU kernels" "Set NVCC to its path, or NVCC= to do without."
fi

umask 022
make_scratch
major=$(debian_major)
PG_CONFIG=$DEBIAN_POSTGRES/$major/bin/pg_config
need_build_tools
need_command dpkg-shlibdeps dpkg-dev
prepare_machine
build all

package=postgresql-$major-pg-gpu
root=$SCRATCH/debian/$package
library=$root$("$PG_CONFIG" --pkglibdir)/pg_gpu.so
run_make -s install "DESTDIR=$root"
device='It has only the CPU device, and uses no GPU.'
if grep -q libcuda.so.1 "$library"; then
    device="To use a GPU it needs NVIDIA's driver, and no CUDA toolkit."
elif find_nvcc > /dev/null; then
    die "$(find_nvcc) is older than CUDA 12, so the package would have no GPU kernels" "Set NVCC= to do without."
fi
strip --strip-debug "$library"
chmod 644 "$library"
install -D -m 644 LICENSE "$root/usr/share/doc/$package/copyright"
cp -r --no-preserve=mode README.md CHANGELOG.md docs examples "$root/usr/share/doc/$package"

# dpkg-shlibdeps works only in a source package's folder. The library's other symbols are the server's.
: > "$SCRATCH/debian/control"
mkdir "$root/DEBIAN"
libraries=$(cd "$SCRATCH" && dpkg-shlibdeps --warnings=0 -O "$library")
cat > "$root/DEBIAN/control" << CONTROL
Package: $package
Version: $(release_version)-1
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEB_MAINTAINER:-The pg_gpu contributors}
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: postgresql-$major, ${libraries#*=}
Section: database
Priority: optional
Description: run PostgreSQL's WHERE clauses on a GPU
 pg_gpu runs analytic queries on an NVIDIA GPU. Add it to
 shared_preload_libraries, restart the server, and CREATE EXTENSION pg_gpu.
 .
 $device
CONTROL
(cd "$root" && find usr -type f -exec md5sum {} + > DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" "$BUILD"
