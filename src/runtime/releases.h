// Gives back what a resource owner still holds of pg_gpu's when it ends.
//
// A backend that has never used a device has no callback, which spares each of its transactions a dozen calls.
#pragma once

#include "src/server.h"

namespace pg_gpu {

// In the order of release. A query's memory guards its commands, so it must go before the segments that they read.
enum class Resource : uint8_t { kQueryMemory, kSegmentPins, kLeases, kCount };

// Call it before taking such a resource. `release` frees those of CurrentResourceOwner.
void release_with_owner(Resource kind, void (*release)());

}  // namespace pg_gpu
