# shellcheck shell=bash
# The whole server on one core: the CPU device, with a cache that holds every column, against serial stock.

: "${ONE_CORE_QUERIES:=${QUERIES:-lineitem}}" "${ONE_CORE_ENGINES:=stock gpu_resident}" "${ONE_CORE_PROCESSES:=1}"
: "${ONE_CORE_SERVER_WRAPPER:=taskset -c $(last_core)}"
: "${ONE_CORE_SERVER_SETTINGS:=pg_gpu.devices=cpu pg_gpu.cache_size=$((${megabytes:-0} + 256))MB}"
