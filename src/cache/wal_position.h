// Positions in WAL, and waiting for the follower to reach them.
#pragma once

#include "src/server.h"

#include "src/queue/doorbell.h"

extern "C" {
#include "access/xlogdefs.h"
}

namespace pg_gpu {

// The end of the last record inserted, or on a standby replayed. Never inside a record or a page header.
XLogRecPtr end_of_wal();

// Where the record after one that ends there starts. PostgreSQL 15's reader must not be started at a page's header.
XLogRecPtr start_of_record_at(XLogRecPtr end);

// How many bytes of WAL the follower has yet to read. It reads none while nothing is cached.
uint64_t follower_lag();

void wake_follower();

// Waits until the follower has applied everything up to the present end of WAL. Gives up, and returns false, after
// `limit`, or sooner if the follower makes no progress: after a second if patient, and otherwise almost at once.
bool catch_up_follower(Duration limit, bool is_patient);

}  // namespace pg_gpu
