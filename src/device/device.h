// The one interface to a device, which CUDA and the CPU both implement.
// Its calls throw DeviceError. They may come from any thread, but one thread at a time uses a stream.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/catalog.h"
#include "src/queue/device_status.h"

namespace pg_gpu {

// After this, nothing more can be asked of the device.
struct DeviceError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The call has done nothing, and the device still works.
struct OutOfDeviceMemory : DeviceError {
    using DeviceError::DeviceError;
};

// Addresses in it mean something only to its device.
using DeviceMemory = std::unique_ptr<uint8_t, std::function<void(uint8_t*)>>;

// Work that runs in the order given, behind the caller's back.
class Stream {
public:
    enum Mark : uint8_t { kStart, kCopiedIn, kComputed, kEnd, kMarkCount };

    virtual ~Stream() = default;

    // Whether the next series of commands goes ahead of other streams' where it can. Only between series.
    virtual void hurry(bool /*is_urgent*/) {}

    // Host memory must lie in a range given to Device::map_host.
    virtual void copy_in(void* device, const void* host, size_t bytes) = 0;
    virtual void copy_out(void* host, const void* device, size_t bytes) = 0;
    virtual void clear(void* device, size_t bytes) = 0;
    virtual void launch(const Launch& launch) = 0;
    virtual void mark(Mark mark) = 0;

    // Sets the mark kEnd. Returns whether the stream will ring `bell` on reaching it; if not, it must be polled.
    virtual bool end(Doorbell& bell) = 0;
    virtual bool has_ended() = 0;
    virtual Duration between(Mark first, Mark second) = 0;
};

struct DeviceDescription {
    std::vector<std::pair<std::string, std::string>> attributes;
    std::vector<std::string> log_lines;
    uint32_t channels;                // how many streams keep it busy
    uint32_t most_workers;            // of any launch
    uint32_t evaluating_workers;      // how many are worth giving the interpreter's memory
    uint32_t pooled_workers;          // the same for a whole query's launch
    uint32_t max_batch_rows;          // beyond which the interpreter gains nothing
    uint32_t preferred_shared_bytes;  // for each warp, beyond which too few warps are resident
    uint32_t double_slowdown = 1;     // as in DeviceStatus
    bool shares_host_memory;          // its kernels run on the host
    bool takes_host_memory;           // what it allocates is the machine's RAM, as on an integrated GPU too
};

class Device {
public:
    virtual ~Device() = default;

    [[nodiscard]] virtual const DeviceDescription& description() const = 0;
    virtual size_t free_memory() = 0;
    virtual DeviceMemory allocate(size_t bytes, Tier tier) = 0;
    // Pins host memory for as long as the device is open, and returns the address by which kernels reach it. Throws
    // OutOfDeviceMemory if that would leave the host too little.
    virtual uint8_t* map_host(void* memory, size_t bytes, bool read_only) = 0;
    virtual std::unique_ptr<Stream> create_stream() = 0;
    // Lets its kernels address another device's memory. Returns false if they cannot.
    virtual bool reach(const Device& /*peer*/) { return false; }
};

// A device that could be opened, perhaps more than once.
struct DeviceCandidate {
    DeviceKind kind;
    std::string name;
    std::string uuid;
    std::string problem;  // why it cannot be used, if it cannot
    std::function<std::unique_ptr<Device>()> open;
};

DeviceCandidate cpu_device();

// The cards that the driver shows, by ordinal. Throws, saying why, if there is none.
std::vector<DeviceCandidate> cuda_devices();

}  // namespace pg_gpu
