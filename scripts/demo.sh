#!/usr/bin/env bash
# make demo: builds pg_gpu, loads a table into a throwaway cluster, and shows one query's plan and
# its time beside stock PostgreSQL's.
#
#   ROWS   the size of the table; by default what suits the machine's memory and cores
#   QUERY  a name from bench/datasets/lineitem/queries.sql (q6)
#
# PG_CONFIG, NVCC, PREBUILT, PG_GPU_DEVICES, REQUIRE_GPU and LOG_DIR are as in scripts/test.sh.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"
source bench/lib/dataset.sh
source bench/lib/engine.sh
source bench/lib/server.sh

# with_engine NAME COMMAND...
with_engine() (
    use_engine "$1" ''
    "${@:2}"
)

# Prints the processes, then the times of a first and of a repeated run.
run_twice() {
    mkdir "$SCRATCH/$1"
    echo "$PROCESS_LIMIT $(engine_run "$query" 2 "$SCRATCH/$1" | xargs)"
}

query=$(query_text lineitem "${QUERY:-q6}")
[[ -n $query ]] || die "there is no query '$QUERY'" "QUERY takes: $(query_names lineitem | xargs)"
rows=${ROWS:-$(in_dataset lineitem rows_that_fit 20000000 1500000 4)}
require_count ROWS "$rows"

make_scratch
need_build_tools
prepare_machine
build all
stage_postgres
step "Starting a throwaway cluster in $SCRATCH"
create_cluster
launch_measured_server "$(buffers_for "$(in_dataset lineitem dataset_megabytes "$rows")")"
await_cluster
echo "    pg_gpu runs on: $(device_names)"
check_gpu_in_use
load_dataset lineitem "$rows"
prewarm

step "The query"
fold -s -w 100 <<< "$query"
step "Its plan"
with_engine gpu_resident engine_explain 'COSTS OFF' "$query"

step "Running it twice on stock PostgreSQL, and twice with pg_gpu"
stock=$(with_engine stock run_twice stock)
gpu=$(with_engine gpu_resident run_twice gpu)
same_answers "$query" "$SCRATCH/stock/1" "$SCRATCH"/gpu/* || die "pg_gpu's answer differs from stock's"
echo "Both give the same answer: $(head -n 1 "$SCRATCH/gpu/1")"
echo
LC_ALL=C awk '{
    printf "%-18s %10s %14s %14s\n", "", "processes", "first run", "repeated run"
    printf "%-18s %10d %11.1f ms %11.1f ms\n", "Stock PostgreSQL", $1, $2, $3
    printf "%-18s %10d %11.1f ms %11.1f ms\n", "pg_gpu", $4, $5, $6
    printf "%-18s %10s %12.1f x %12.1f x\n", "Speed-up", "", $2 / $5, $3 / $6
}' <<< "$stock $gpu"
echo
echo "pg_gpu ran on: $(device_names)"
has_gpu || echo "This machine has no NVIDIA card, so these are the times of pg_gpu's CPU device."
check_gpu_in_use
