// What the SQL functions about devices share.
#pragma once

#include "src/runtime/shared_state.h"

namespace pg_gpu {

struct DeviceRange {
    uint32_t first;
    uint32_t end;
};

// The device that a call's first argument names, or all if it is NULL. Waits for them to start.
DeviceRange chosen_devices(FunctionCallInfo fcinfo);

}  // namespace pg_gpu
