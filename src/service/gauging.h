// Measures a device: briefly when it is opened, and for gpu_probe().
#pragma once

#include <span>

#include "src/device/device.h"
#include "src/queue/gauge.h"

namespace pg_gpu {

// `memory` is as kernels address it, and `host` as the host does. The time to measure is from kCopiedIn to kComputed.
void issue_gauge(Stream& stream, const Gauge& gauge, uint8_t* memory, uint8_t* host);

// Fills in the figures that the planner uses. `host` must be mapped for the device, and is only read.
void gauge_briefly(Device& device, std::span<uint8_t> host, DeviceStatus& status);

}  // namespace pg_gpu
