# shellcheck shell=bash disable=SC2034
# pg_gpu with its default settings, in at most 8 processes.

source bench/engines/gpu_streamed.sh

STREAMS=false

engine_session() { true; }
