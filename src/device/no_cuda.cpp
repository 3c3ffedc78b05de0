// Takes the place of the CUDA device in a build without nvcc.
#include "src/device/device.h"

namespace pg_gpu {

std::vector<DeviceCandidate> cuda_devices() {
    throw DeviceError("pg_gpu was built without nvcc, so it has no GPU kernels");
}

}  // namespace pg_gpu
