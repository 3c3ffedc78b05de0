// Makes a real kernel fault. Named in LD_AUDIT, it comes between the service and the driver's cuLaunchKernel. When the
// file that SPOILER_TRIGGER names exists, it removes that, and points the pacing of every later launch at no memory.
#include <cuda.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "kernels/base/pace.h"

namespace {

decltype(&cuLaunchKernel) real_launch = nullptr;
const char* trigger = nullptr;
std::atomic<bool> is_triggered;

CUresult launch(CUfunction function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CUstream stream, void** arguments,
                void** extra) {
    auto& pacing = *static_cast<pg_gpu::Pacing*>(arguments[0]);
    if (trigger != nullptr && pacing.paused_launch != nullptr && unlink(trigger) == 0) is_triggered = true;
    if (is_triggered) pacing.paused_launch = reinterpret_cast<uint32_t*>(uintptr_t{64});
    return real_launch(function, blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z, shared_bytes, stream,
                       arguments, extra);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define EXPORTED extern "C" __attribute__((visibility("default")))

// The server writes its process titles over the environment, so the name is copied before it starts.
EXPORTED unsigned la_version(unsigned version) {
    if (const char* name = getenv("SPOILER_TRIGGER")) trigger = strdup(name);
    return version;
}

EXPORTED unsigned la_objopen(link_map* library, Lmid_t /*list*/, uintptr_t* /*cookie*/) {
    if (strstr(library->l_name, "libcuda") != nullptr) return LA_FLG_BINDTO;
    return strstr(library->l_name, "pg_gpu.so") != nullptr ? LA_FLG_BINDFROM : 0;
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* /*user*/, uintptr_t* /*definer*/,
                                unsigned* /*flags*/, const char* name) {
    if (strcmp(name, "cuLaunchKernel") != 0) return symbol->st_value;
    real_launch = reinterpret_cast<decltype(real_launch)>(symbol->st_value);
    return reinterpret_cast<uintptr_t>(launch);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
