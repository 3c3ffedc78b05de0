# shellcheck shell=bash disable=SC2034
# pg_gpu without its cache, fed by one process.

source bench/engines/gpu_streamed.sh

BASELINES=stock_serial

engine_processes() { echo 1; }
