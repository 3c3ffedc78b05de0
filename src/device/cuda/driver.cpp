#include "src/device/cuda/driver.h"

#include <dlfcn.h>

#include "src/device/device.h"

namespace pg_gpu::cuda {

void* find_symbol(const char* symbol) {
    static void* const library = [] {
        void* handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
        if (handle == nullptr) throw DeviceError(std::string("no NVIDIA driver (") + dlerror() + ")");
        return handle;
    }();
    void* address = dlsym(library, symbol);
    if (address == nullptr) throw DeviceError(std::string("the NVIDIA driver is too old: it lacks ") + symbol);
    return address;
}

const Driver& driver() {
    static const Driver instance;
    return instance;
}

void raise_error(const char* call, CUresult result) {
    const char* name = nullptr;
    if (driver().error_name.unchecked(result, &name) != CUDA_SUCCESS) name = "an unknown error";
    const std::string message = std::string(call) + " failed with " + name + " (" + std::to_string(result) + ")";
    if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfDeviceMemory(message);
    throw DeviceError(message);
}

}  // namespace pg_gpu::cuda
