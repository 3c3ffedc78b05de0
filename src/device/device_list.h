// The syntax of pg_gpu.devices. The server checks the setting with it, so it neither allocates nor throws.
#pragma once

#include <string_view>

#include "src/queue/device_status.h"

namespace pg_gpu {

struct DeviceChoice {
    enum Kind : uint8_t { kCpu, kOrdinal, kUuid };

    Kind kind;
    uint32_t ordinal;
    std::string_view text;

    [[nodiscard]] bool has_uuid(std::string_view uuid) const;
};

// It refers to the text that it was parsed from.
struct DeviceList {
    std::array<DeviceChoice, kMaxDevices> choices;
    uint32_t count;       // 0 for `auto`
    const char* problem;  // a sentence, or null if the text is valid

    static DeviceList parse(std::string_view text);
};

}  // namespace pg_gpu
