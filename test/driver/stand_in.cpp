// A stand-in for libcuda.so.1, so that the CUDA device is tested where there is no GPU.
//
// It runs the kernels' host build in emulated warps, at the moment of each call, and refuses what the driver would:
// calls with no context, copies outside an allocation or from memory that is not registered, oversized launches.
//
//   STAND_IN_CUDA_DEVICES   how many cards there are (1)
//   STAND_IN_CUDA_MEMORY    each card's memory, in MB (1024)
//   STAND_IN_CUDA_VERSION   the CUDA version that it supports, such as 12040 (that of cuda.h)
//   STAND_IN_CUDA_MAJOR     the cards' major compute capability (9)
//   STAND_IN_CUDA_INTEGRATED  1 if their memory is the host's
//   STAND_IN_CUDA_DOUBLES   how many floats they compute in the time of a double (2)
//   STAND_IN_CUDA_MIG       1 if they are MIG instances of one card
//   STAND_IN_CUDA_FAULT     a file that says which call is to fail, and how; see faults.h
//   CUDA_VISIBLE_DEVICES    the indexes of those that are shown
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "kernels/catalog.h"
#include "test/driver/emulated_warp.h"
#include "test/driver/faults.h"

struct CUctx_st {
    int card;
    std::set<CUcontext> peers{};
};
struct CUmod_st {};
struct CUfunc_st {
    size_t kernel;  // its index among the tasks
};
struct CUstream_st {};
struct CUevent_st {
    std::chrono::steady_clock::time_point time;
    bool was_queried = false;
};

namespace {

constexpr int kMaxSharedBytes = 64 << 10;
constexpr int kHost = -1;  // in place of a card

struct Range {
    size_t bytes;
    int card;
};
using Ranges = std::map<CUdeviceptr, Range>;

std::mutex mutex;
Ranges allocations;
Ranges registrations;
std::vector<int> visible;
thread_local CUcontext current = nullptr;

int number_from(const char* variable, int otherwise) {
    const char* text = getenv(variable);
    return text != nullptr ? static_cast<int>(strtol(text, nullptr, 10)) : otherwise;
}

template <class... Tasks>
pg_gpu::Kernels::Task task_at(pg_gpu::KernelList<Tasks...> /*list*/, size_t kernel, const void* argument) {
    constexpr std::array kReaders = {
        +[](const void* task) { return pg_gpu::Kernels::Task(*static_cast<const Tasks*>(task)); }...};
    return kReaders.at(kernel)(argument);
}

size_t card_bytes() { return static_cast<size_t>(number_from("STAND_IN_CUDA_MEMORY", 1024)) << 20; }

size_t free_bytes() {
    size_t free = card_bytes();
    for (const auto& [address, range] : allocations) free -= range.card == current->card ? range.bytes : 0;
    return free;
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
void* pointer(CUdeviceptr device) { return reinterpret_cast<void*>(device); }

bool covers(const Ranges& ranges, CUdeviceptr start, size_t bytes) {
    const std::lock_guard lock(mutex);
    const auto after = ranges.upper_bound(start);
    return after != ranges.begin() && start + bytes <= std::prev(after)->first + std::prev(after)->second.bytes;
}

template <class Work>
CUresult in_context(const char* call, Work work) {
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    const CUresult fault = stand_in::fault_of(call, current->card);
    return fault != CUDA_SUCCESS ? fault : work();
}

template <class Handle>
CUresult create(const char* call, Handle** handle) {
    return in_context(call, [&] {
        *handle = new Handle();
        return CUDA_SUCCESS;
    });
}

template <class Handle>
CUresult destroy(Handle* handle) {
    delete handle;
    return CUDA_SUCCESS;
}

template <class T, class Given>
CUresult answer(T* out, Given value) {
    *out = static_cast<T>(value);
    return CUDA_SUCCESS;
}

CUresult copy(void* to, const void* from, CUdeviceptr device, const void* host, size_t bytes) {
    return in_context(to == host ? "cuMemcpyDtoHAsync" : "cuMemcpyHtoDAsync", [&] {
        if (!covers(allocations, device, bytes) || !covers(registrations, address(host), bytes)) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        memcpy(to, from, bytes);
        return CUDA_SUCCESS;
    });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
#undef cuEventElapsedTime
extern "C" {

#define NAMED(error) \
    { error, #error }

CUresult cuGetErrorName(CUresult error, const char** name) {
    static const std::map<CUresult, const char*> names = {
        NAMED(CUDA_ERROR_INVALID_VALUE),           NAMED(CUDA_ERROR_OUT_OF_MEMORY),
        NAMED(CUDA_ERROR_INVALID_CONTEXT),         NAMED(CUDA_ERROR_LAUNCH_FAILED),
        NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),         NAMED(CUDA_ERROR_LAUNCH_TIMEOUT),
        NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES), NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED),
        NAMED(CUDA_ERROR_ECC_UNCORRECTABLE),       NAMED(CUDA_ERROR_NOT_SUPPORTED),
        NAMED(CUDA_ERROR_DEVICE_UNAVAILABLE),      NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH),
        NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION), NAMED(CUDA_ERROR_SYSTEM_NOT_READY),
    };
    const auto found = names.find(error);
    return found != names.end() ? answer(name, found->second) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
    return answer(version, number_from("STAND_IN_CUDA_VERSION", CUDA_VERSION));
}

CUresult cuInit(unsigned /*flags*/) {
    static const CUresult fault = stand_in::fault_of("cuInit", 0);  // a process keeps its first answer
    if (fault != CUDA_SUCCESS) return fault;
    const int cards = number_from("STAND_IN_CUDA_DEVICES", 1);
    visible.clear();
    if (const char* list = getenv("CUDA_VISIBLE_DEVICES")) {
        std::istringstream items(list);
        for (int card = 0; items >> card && card >= 0 && card < cards; items.ignore()) visible.push_back(card);
    } else {
        for (int card = 0; card < cards; ++card) visible.push_back(card);
    }
    return visible.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) { return answer(count, visible.size()); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, visible.at(ordinal)); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) { return answer(bytes, card_bytes()); }

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
    snprintf(name, size, number_from("STAND_IN_CUDA_MIG", 0) != 0 ? "Stand-in GPU MIG %dg.5gb" : "Stand-in GPU %d",
             device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
    *uuid = {};
    return answer(&uuid->bytes[3], device);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, number_from("STAND_IN_CUDA_MAJOR", 9));
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: return answer(value, 0);
    case CU_DEVICE_ATTRIBUTE_INTEGRATED: return answer(value, number_from("STAND_IN_CUDA_INTEGRATED", 0));
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
        return answer(value, number_from("STAND_IN_CUDA_DOUBLES", 2));
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return answer(value, 2048);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, 2);
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return answer(value, 32);
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return answer(value, 1000000);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return answer(value, kMaxSharedBytes);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return answer(value, 228 << 10);
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return answer(value, device);
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return answer(value, 1);
    default: return answer(value, 1024);
    }
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/, CUdevice device) {
    if (const CUresult fault = stand_in::fault_of("cuCtxCreate", device)) return fault;
    return answer(context, current = new CUctx_st{device});
}

CUresult cuCtxDestroy(CUcontext context) {
    if (current == context) current = nullptr;
    return destroy(context);
}

CUresult cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
    return answer(can_access, device != peer);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
    return in_context("cuCtxEnablePeerAccess", [&] {
        const std::lock_guard lock(mutex);
        if (peer->card == current->card) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
        return current->peers.insert(peer).second ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    });
}

CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuModuleLoadData(CUmodule* module, const void* /*image*/) { return create("cuModuleLoadData", module); }
CUresult cuModuleUnload(CUmodule module) { return destroy(module); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
    static std::array<CUfunc_st, pg_gpu::Kernels::kNames.size()> functions;
    for (size_t i = 0; i < functions.size(); ++i) {
        if (strcmp(name, pg_gpu::Kernels::kNames[i]) != 0) continue;
        functions[i].kernel = i;
        return answer(function, &functions[i]);
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
    return answer(value, attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 64 : 75);
}

CUresult cuFuncSetAttribute(CUfunction /*function*/, CUfunction_attribute /*attribute*/, int value) {
    return value <= kMaxSharedBytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction /*function*/, int /*threads*/,
                                                     size_t /*shared_bytes*/) {
    return answer(blocks, 1);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned threads,
                        unsigned /*y*/, unsigned /*z*/, unsigned block_bytes, CUstream /*stream*/, void** arguments,
                        void** /*extra*/) {
    return in_context(pg_gpu::Kernels::kNames.at(function->kernel), [&] {
        const auto& pacing = *static_cast<pg_gpu::Pacing*>(arguments[0]);
        const auto task = task_at(pg_gpu::Kernels(), function->kernel, arguments[1]);
        const uint32_t warp_bytes = *static_cast<uint32_t*>(arguments[2]);
        if (blocks == 0 || threads > 64 || block_bytes > kMaxSharedBytes || threads / 32 * warp_bytes > block_bytes) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        // Last warp first, and shared memory dirty, since a kernel may assume neither.
        const uint32_t warps = blocks * threads / 32;
        for (uint32_t index = warps; index-- > 0;) {
            std::vector<uint8_t> shared(warp_bytes, 0xA5);
            if (!pg_gpu::warp::run_emulated([&] { run_on_host(task, pacing, {index, warps, shared.data()}); })) {
                stand_in::break_card(current->card, CUDA_ERROR_LAUNCH_FAILED);
            }
        }
        return CUDA_SUCCESS;
    });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
    return in_context("cuMemGetInfo", [&] {
        const std::lock_guard lock(mutex);
        *total = card_bytes();
        return answer(free, free_bytes());
    });
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
    return in_context("cuMemAlloc", [&] {
        const std::lock_guard lock(mutex);
        if (bytes > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
        *memory = address(memset(aligned_alloc(256, pg_gpu::align_up<size_t>(bytes, 256)), 0xA5, bytes));
        allocations[*memory] = {bytes, current->card};
        return CUDA_SUCCESS;
    });
}

CUresult cuMemFree(CUdeviceptr memory) {
    const std::lock_guard lock(mutex);
    if (allocations.erase(memory) == 0) return CUDA_ERROR_INVALID_VALUE;
    free(pointer(memory));
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
    return in_context("cuMemHostAlloc", [&] {
        const std::lock_guard lock(mutex);
        *memory = memset(aligned_alloc(256, pg_gpu::align_up<size_t>(bytes, 256)), 0xA5, bytes);
        allocations[address(*memory)] = {bytes, kHost};
        return CUDA_SUCCESS;
    });
}

CUresult cuMemFreeHost(void* memory) { return cuMemFree(address(memory)); }

CUresult cuMemHostRegister(void* memory, size_t bytes, unsigned flags) {
    const bool is_read_only = (flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0;
    return in_context(is_read_only ? "cuMemHostRegister/read-only" : "cuMemHostRegister", [&] {
        const std::lock_guard lock(mutex);
        const bool is_new = registrations.insert({address(memory), {bytes, current->card}}).second;
        return is_new ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* device, void* host, unsigned /*flags*/) {
    return covers(registrations, address(host), 1) ? answer(device, address(host)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr device, const void* host, size_t bytes, CUstream /*stream*/) {
    return copy(pointer(device), host, device, host, bytes);
}

CUresult cuMemcpyDtoHAsync(void* host, CUdeviceptr device, size_t bytes, CUstream /*stream*/) {
    return copy(host, pointer(device), device, host, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr device, unsigned char value, size_t bytes, CUstream /*stream*/) {
    return in_context("cuMemsetD8Async", [&] {
        if (!covers(allocations, device, bytes)) return CUDA_ERROR_INVALID_VALUE;
        memset(pointer(device), value, bytes);
        return CUDA_SUCCESS;
    });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned /*flags*/, int /*priority*/) {
    return create("cuStreamCreateWithPriority", stream);
}
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return create("cuEventCreate", event); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
    return in_context("cuEventRecord", [&] { return answer(event, CUevent_st{std::chrono::steady_clock::now()}); });
}

// Not ready the first time, so that callers have to poll.
CUresult cuEventQuery(CUevent event) {
    return in_context("cuEventQuery", [&] {
        const bool is_ready = event->was_queried;
        event->was_queried = true;
        return is_ready ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
    });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
    return answer(milliseconds, std::chrono::duration<float, std::milli>(end->time - start->time).count());
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
