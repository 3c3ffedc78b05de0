// A measurement for gpu_probe(). Its memory is its own, so that the lane's does not grow.
#include "src/service/lane.h"
#include "src/service/probing.h"

namespace pg_gpu {

bool Lane::start_probe() {
    const Probe& probe = request().probe;
    Context* owner = probe.kind == Probe::kChasePeer ? context_.neighbour(probe.peer) : &context_;
    if (owner == nullptr || (owner != &context_ && !context_.device().reach(owner->device()))) return false;
    const bool is_on_device = probe.kind != Probe::kChaseHost && probe.kind != Probe::kLaunch;
    try {
        if (is_on_device && probe.bytes > owner->device().free_memory() / 2) return false;
        if (is_on_device) probe_memory_ = owner->device().allocate(probe.bytes);
    } catch (const OutOfDeviceMemory&) {
        return false;
    }
    issue_probe(stream_, probe, is_on_device ? probe_memory_.get() : context_.mapped(buffer()), buffer());
    return true;
}

}  // namespace pg_gpu
