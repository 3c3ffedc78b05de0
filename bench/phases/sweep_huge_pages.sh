# shellcheck shell=bash
# The sweep's large tables in huge pages. It runs only when named, since vm.nr_hugepages must cover shared_buffers.

source bench/phases/sweep.sh
: "${SWEEP_HUGE_PAGES_QUERIES:=needle}" "${SWEEP_HUGE_PAGES_ENGINES:=stock}" "${SWEEP_HUGE_PAGES_SERVER_SETTINGS:=huge_pages=on}"

list_tables() { list_streamed_tables; }
