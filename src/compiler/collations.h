// What the device must know of a collation's order.
#pragma once

#include "src/server.h"

namespace pg_gpu {

// It may wrongly say no.
bool sorts_by_bytes(Oid collation);

}  // namespace pg_gpu
