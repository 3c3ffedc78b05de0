// Prepares a geometry for testing many points against it (kernels/kinds/places/figure.h).
#pragma once

#include "src/server.h"

#include "kernels/kinds/places/figure.h"

namespace pg_gpu {

// A Figure, as words. It is empty for a geometry that is empty or unusual, or that has no inside and is not measured.
Vector<uint64_t> prepare_figure(const Geometry& geometry, Nearness nearness);

inline std::span<const uint8_t> bytes_of_figure(const Vector<uint64_t>& figure) {
    return {at_offset<uint8_t>(figure.data(), 0), figure.size() * sizeof(uint64_t)};
}

// So many steps over a range that is not empty.
inline Steps steps_over(double least, double most, uint32_t count) { return {least, count / (most - least), count}; }

}  // namespace pg_gpu
