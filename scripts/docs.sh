#!/usr/bin/env bash
# make docs: builds pg_gpu, and writes docs/expressions.md from its allow-list in a throwaway cluster.
#
# PG_CONFIG, NVCC, PREBUILT and LOG_DIR are as in scripts/test.sh.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

make_scratch
need_build_tools
prepare_machine
build all
stage_postgres
create_cluster
start_cluster pg_gpu.devices=cpu
step "Writing docs/expressions.md"
sql -f scripts/expressions.sql > "$SCRATCH/expressions.md"
cp "$SCRATCH/expressions.md" docs/expressions.md
