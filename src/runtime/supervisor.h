// The background worker that forks the service, relays its log, and replaces it when it dies or hangs, or when a card
// that it lacks has become available.
//
// The postmaster restarts every session when a worker dies of a signal, so the worker itself never loads the
// driver. It never exits with a child alive either: a postmaster that is PID 1 would adopt the orphan, and
// restart every session when that died.
#pragma once

namespace pg_gpu {

void register_supervisor();

}  // namespace pg_gpu
