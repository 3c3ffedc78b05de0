// A measurement for gpu_probe(). Its memory is its own, so that the channel's does not grow.
#include "src/service/gauging.h"
#include "src/service/steps/step.h"

namespace pg_gpu {
namespace {

class GaugeStep final : public Step {
public:
    GaugeStep(const Workplace& place, const Gauge& gauge) : place_(place), gauge_(gauge) {}

    Start start() override {
        Context& context = place_.context;
        Context* owner = gauge_.kind == Gauge::kChasePeer ? context.neighbour(gauge_.peer) : &context;
        if (owner == nullptr || (owner != &context && !context.device().reach(owner->device()))) return Start::kRefused;
        const bool is_on_device = gauge_.kind != Gauge::kChaseHost && gauge_.kind != Gauge::kLaunch;
        try {
            if (is_on_device && gauge_.bytes > owner->device().free_memory() / 2) return Start::kRefused;
            if (is_on_device) memory_ = owner->device().allocate(gauge_.bytes, Tier::kDevice);
        } catch (const OutOfDeviceMemory&) {
            return Start::kRefused;
        }
        issue_gauge(place_.stream, gauge_, is_on_device ? memory_.get() : place_.mapped_buffer(), place_.buffer());
        return Start::kIssued;
    }

private:
    Workplace place_;
    Gauge gauge_;
    DeviceMemory memory_;
};

}  // namespace

std::unique_ptr<Step> make_step(const Workplace& place, const Gauge& gauge) {
    return std::make_unique<GaugeStep>(place, gauge);
}

}  // namespace pg_gpu
