#include "src/runtime/releases.h"

extern "C" {
#include "utils/resowner.h"
}

namespace pg_gpu {
namespace {

std::array<void (*)(), static_cast<size_t>(Resource::kCount)> releases{};

void release_all(ResourceReleasePhase phase, bool /*is_commit*/, bool /*is_top_level*/, void* /*argument*/) {
    if (phase != RESOURCE_RELEASE_BEFORE_LOCKS) return;
    for (const auto release : releases) {
        if (release != nullptr) release();
    }
}

}  // namespace

void release_with_owner(Resource kind, void (*release)()) {
    static bool is_registered = false;
    if (!is_registered) RegisterResourceReleaseCallback(release_all, nullptr);
    is_registered = true;
    releases[static_cast<size_t>(kind)] = release;
}

}  // namespace pg_gpu
