#!/usr/bin/env bash
# make soak: 200 clients read and write for an hour, among faults (bench/phases/soak.py). It takes the benchmark's variables.

export PHASES=soak DATASETS=${DATASETS:-tpch dashboards} ROWS=${ROWS:-300000}
exec "$(dirname "$0")/../bench/run.sh"
