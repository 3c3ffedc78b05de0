# shellcheck shell=bash disable=SC2154
# The sweep's largest table on a server with the default shared_buffers, which it does not fit.

source bench/phases/sweep.sh
: "${SWEEP_UNBUFFERED_QUERIES:=needle}" "${SWEEP_UNBUFFERED_ENGINES:=stock}" "${SWEEP_UNBUFFERED_SHARED_BUFFERS:=default}"

list_tables() { echo narrow "$(sweep_rows)" none brin; }
