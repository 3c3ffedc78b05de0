# shellcheck shell=bash
# Shared buffers in huge pages, where pages are copied in place of being read where they lie. It runs only when named,
# since vm.nr_hugepages must cover shared_buffers.

: "${HUGE_PAGES_SERVER_SETTINGS:=huge_pages=on}"
: "${HUGE_PAGES_ENGINES:=stock gpu_streamed gpu_resident}" "${HUGE_PAGES_QUERIES:=needle q6 like q1_groups}"
