# shellcheck shell=bash disable=SC2034
# pg_gpu without its cache, so that every run streams the table, fed by at most 8 processes.

BASELINES=stock
USES_DEVICE=true
STREAMS=true

engine_processes() { echo "${1:-$(min 8 "$(core_count)")}"; }

engine_session() { echo 'SET pg_gpu.enable_cache = off;'; }
