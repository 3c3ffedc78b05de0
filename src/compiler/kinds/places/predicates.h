// PostGIS's tests of where a point is.
#pragma once

#include "src/compiler/kinds/extensions.h"

namespace pg_gpu {

extern const Extension kPostGis;

// A clause that holds only if a point is in or near a geometry in the plane.
struct PlaceTest {
    const Node* point;
    const Node* figure;
    const Node* reach;  // null if it must be inside
    bool is_symmetric;  // so the first two may be the other way round

    static std::optional<PlaceTest> of(const Node* clause);
};

}  // namespace pg_gpu
