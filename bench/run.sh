#!/usr/bin/env bash
# make bench: builds pg_gpu and hands over to the Python package. docs/benchmark.md has the variables and the method.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../scripts/lib/common.sh"

: "${LOG_DIR:=$BUILD/bench}"
run_bench_package run
