#include "src/device/host_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "src/device/device.h"
#include "src/device/mappings.h"
#include "src/switches/switches.h"

namespace pg_gpu {
namespace {

// The files of one version of Linux's memory controller.
struct Controller {
    const char* marker;  // in /proc/self/cgroup, before the group's path
    const char* folder;
    const char* limit;
    const char* usage;
    const char* prefix;  // of the statistics that count a group with those below it
};

constexpr Controller kControllers[] = {
    {"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", ""},
    {"0::", "/sys/fs/cgroup", "/memory.high", "/memory.current", ""},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_"},
};

size_t number_in(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 10); }

// A group's usage includes files that are cached for it, which the kernel drops when it needs the room.
size_t room_in_group(const Controller& controller, const std::string& folder) {
    size_t limit = 0;
    size_t used = 0;
    if (!(std::ifstream(folder + controller.limit) >> limit) || !(std::ifstream(folder + controller.usage) >> used))
        return SIZE_MAX;  // the limit is "max", or the group is outside this container
    for (const char* files : {"active_file", "inactive_file"})
        used -=
            std::min(used, number_in(system_value(folder + "/memory.stat", std::string(controller.prefix) + files)));
    return limit - std::min(limit, used);
}

}  // namespace

size_t available_host_memory() {
    const std::string root = test_switches().system_root;
    size_t room = number_in(system_value(root + "/proc/meminfo", "MemAvailable")) * 1024;
    std::ifstream groups(root + "/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        for (const Controller& controller : kControllers) {
            const size_t marker = line.find(std::string(controller.marker) + "/");
            if (marker == std::string::npos) continue;
            // Each group above this process's has a limit of its own.
            for (std::string path = line.substr(line.find('/', marker));; path.resize(path.rfind('/'))) {
                room = std::min(room, room_in_group(controller, std::string(root).append(controller.folder) + path));
                if (path.empty()) break;
            }
        }
    }
    return room;
}

void check_host_has_room(size_t bytes, const char* action) {
    const size_t available = available_host_memory();
    if (bytes <= available / 2) return;
    throw OutOfDeviceMemory(std::string(action) + " " + std::to_string(bytes >> 20) +
                            " MB would take more than half of the host's " + std::to_string(available >> 20) +
                            " MB of available memory");
}

size_t untouched_bytes(void* memory, size_t bytes) {
    const auto is_reserved = [&](const Mapping& mapping) {
        return mapping.holds(memory) && mapping.is_in_huge_pages();
    };
    if (std::ranges::any_of(shared_mappings(), is_reserved)) return 0;
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    std::vector<unsigned char> is_resident(divide_up(bytes, page));
    if (mincore(memory, bytes, is_resident.data()) != 0) return bytes;
    return page *
           std::count_if(is_resident.begin(), is_resident.end(), [](unsigned char flags) { return (flags & 1) == 0; });
}

std::string system_value(const std::string& path, const std::string& key) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        const size_t value = line.starts_with(key) ? line.find_first_not_of(" \t:", key.size()) : std::string::npos;
        if (value != std::string::npos) return line.substr(value);
    }
    return "";
}

}  // namespace pg_gpu
