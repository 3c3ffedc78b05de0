// This process's shared mappings, as Linux lists them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pg_gpu {

struct Mapping {
    uintptr_t start;
    uintptr_t end;
    std::string description;

    [[nodiscard]] bool holds(const void* pointer) const {
        return start <= reinterpret_cast<uintptr_t>(pointer) && reinterpret_cast<uintptr_t>(pointer) < end;
    }
    [[nodiscard]] bool mentions(const char* text) const { return description.find(text) != std::string::npos; }
    [[nodiscard]] bool is_in_huge_pages() const { return mentions("/anon_hugepage"); }
    [[nodiscard]] bool is_anonymous() const { return mentions("/dev/zero") || is_in_huge_pages(); }
};

std::vector<Mapping> shared_mappings();

}  // namespace pg_gpu
