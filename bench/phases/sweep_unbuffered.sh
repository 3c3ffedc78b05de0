# shellcheck shell=bash disable=SC2154
# The sweep's large tables on a server with the default shared_buffers, which they do not fit.

source bench/phases/sweep.sh
: "${SWEEP_UNBUFFERED_QUERIES:=needle}" "${SWEEP_UNBUFFERED_ENGINES:=stock}" "${SWEEP_UNBUFFERED_SHARED_BUFFERS:=default}"

list_tables() { list_streamed_tables; }
