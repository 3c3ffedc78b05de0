// The devices that pg_gpu.devices stands for, by what the driver shows now. The driver is loaded only if a GPU is asked
// for.
#pragma once

#include "src/device/device.h"
#include "src/device/device_list.h"

namespace pg_gpu {

class DeviceChoices {
public:
    // `setting` is a valid pg_gpu.devices.
    explicit DeviceChoices(const std::string& setting);

    [[nodiscard]] const std::vector<DeviceCandidate>& candidates() const { return candidates_; }
    [[nodiscard]] uint32_t usable_cards() const;
    // Whether a card that the setting asks for is missing or cannot be used.
    [[nodiscard]] bool lacks_cards() const;
    // For the log: why `auto` has left cards out. Empty if it has not.
    [[nodiscard]] const std::string& remark() const { return remark_; }

private:
    const std::vector<DeviceCandidate>& cards();
    DeviceCandidate find(const DeviceChoice& choice);
    void choose_automatically();

    std::vector<DeviceCandidate> cards_;
    std::string driver_problem_;
    std::vector<DeviceCandidate> candidates_;
    std::string remark_;
};

}  // namespace pg_gpu
