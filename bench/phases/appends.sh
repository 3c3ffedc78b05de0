# shellcheck shell=bash
# A query each second, beside APPEND_RATE appended rows a second.

writer_phase needle 60

phase_megabytes() { appended_megabytes; }

phase_measure() { beside_writers start_appends measure_series; }
