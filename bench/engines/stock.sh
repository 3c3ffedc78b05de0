# shellcheck shell=bash
# Stock PostgreSQL on all cores. It is slow, so by default it runs once.

: "${STOCK_RUNS:=1}"

engine_session() { echo 'SET pg_gpu.enabled = off;'; }
