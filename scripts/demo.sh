#!/usr/bin/env bash
# make demo: builds pg_gpu, loads a table into a throwaway cluster, and shows one query's plan and
# its time beside stock PostgreSQL's.
#
#   ROWS   the size of the table; by default what suits the machine's memory and cores
#   QUERY  a name from bench/suites/lineitem/queries.sql (q6)
#
# PG_CONFIG, NVCC, PREBUILT, PG_GPU_DEVICES, REQUIRE_GPU and LOG_DIR are as in scripts/test.sh.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

run_bench_package demo
has_gpu || echo "This machine has no NVIDIA card, so these are the times of pg_gpu's CPU device."
