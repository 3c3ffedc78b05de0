# shellcheck shell=bash
# An untuned server: the table is in the system's page cache, not in shared buffers, and stock
# PostgreSQL and pg_gpu have the same number of processes.

: "${DEFAULT_BUFFERS_SHARED_BUFFERS:=default}"
: "${DEFAULT_BUFFERS_ENGINES:=stock gpu_streamed}"
: "${DEFAULT_BUFFERS_PROCESSES:=${PROCESSES:-$(min 8 "$(core_count)")}}"
