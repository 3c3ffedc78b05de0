# shellcheck shell=bash disable=SC2034
# pg_gpu with its default settings and the processes that stock may use, once its cache is warm.

BASELINES="stock duckdb"
ENGINE_RUNS=25
USES_DEVICE=true
RESIDENT=true
