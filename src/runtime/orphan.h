// The service of a supervisor that was killed. It ends by itself, but a driver takes a while to let go.
//
// Until then it has the card's memory, and the huge pages of shared buffers, without which the server may be unable to
// start again.
#pragma once

namespace pg_gpu {

// Makes the postmaster wait for it, before it gives up the shared memory that it has just made.
void await_orphan_at_exit();

}  // namespace pg_gpu
