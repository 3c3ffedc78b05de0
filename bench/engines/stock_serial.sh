# shellcheck shell=bash
# Stock PostgreSQL in one process. It is slow, so by default it runs once.

source bench/engines/stock.sh

: "${STOCK_SERIAL_RUNS:=1}"

engine_processes() { echo 1; }
