#!/usr/bin/env bash
# make dist: puts the last commit in BUILD as an archive for PGXN.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"
# shellcheck source=scripts/lib/release.sh
source scripts/lib/release.sh

[[ -e .git ]] || die "make dist needs a git checkout"
git diff --quiet HEAD || echo "warning: changes that are not committed are left out" >&2
name=pg_gpu-$(release_version)
mkdir -p "$BUILD"
git archive --format=zip "--prefix=$name/" "--output=$BUILD/$name.zip" HEAD
step "Wrote $BUILD/$name.zip"
