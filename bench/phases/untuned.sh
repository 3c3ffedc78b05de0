# shellcheck shell=bash
# A server as initdb leaves it: the table is many times shared buffers, and a query has at most two workers.

: "${UNTUNED_SHARED_BUFFERS:=default}" "${UNTUNED_PROCESSES:=3}"
: "${UNTUNED_ENGINES:=stock gpu_first gpu_resident}" "${UNTUNED_QUERIES:=needle q6 like q1_groups}"
