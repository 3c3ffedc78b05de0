# shellcheck shell=bash disable=SC2034
# pg_gpu with an empty cache, which every run fills, fed by at most 8 processes.

source bench/engines/gpu_streamed.sh

BASELINES="stock gpu_streamed"

engine_session() { true; }

engine_before_run() { echo "$DROP_CACHE"; }
