#!/usr/bin/env bash
# Makes a hot standby that runs pg_gpu, of a primary that need not. Run it as the server's user on the GPU machine:
#
#   examples/replica.sh 'host=primary user=postgres dbname=shop' /var/lib/postgresql/replica [SETTING=VALUE...]
#
# The connection must be a superuser's, to the database that is to be offloaded. The primary's configuration files must be
# in its data directory, to be copied with it. Then start the standby with pg_ctl.
set -euo pipefail
(($# >= 2)) || { echo "usage: $0 CONNECTION DIRECTORY [SETTING=VALUE...]" >&2 && exit 2; }

# A standby's catalogs are the primary's, so the extension is created there. It warns that it is not preloaded.
psql -Xq -v ON_ERROR_STOP=1 -d "$1" -c 'CREATE EXTENSION IF NOT EXISTS pg_gpu'
libraries=$(psql -XAt -d "$1" -c 'SHOW shared_preload_libraries')
[[ $libraries == *pg_gpu* ]] || libraries=${libraries:+$libraries,}pg_gpu
pg_basebackup -d "$1" -D "$2" --checkpoint=fast --write-recovery-conf

for setting in "shared_preload_libraries=$libraries" hot_standby=on "${@:3}"; do
    echo "${setting%%=*} = '${setting#*=}'"
done >> "$2/postgresql.auto.conf"
