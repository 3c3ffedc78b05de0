#include "src/device/mappings.h"

#include <fstream>
#include <sstream>
#include <system_error>

namespace pg_gpu {

std::vector<Mapping> shared_mappings() {
    std::vector<Mapping> mappings;
    std::ifstream file("/proc/self/maps");
    if (!file) throw std::system_error(errno, std::generic_category(), "/proc/self/maps");
    for (std::string line; std::getline(file, line);) {
        std::istringstream fields(line);
        Mapping mapping{0, 0, line};
        char dash = 0;
        std::string permissions;
        fields >> std::hex >> mapping.start >> dash >> mapping.end >> permissions;
        if (permissions.ends_with('s')) mappings.push_back(mapping);
    }
    return mappings;
}

}  // namespace pg_gpu
