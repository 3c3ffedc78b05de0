// The switches of the tests' library, as settings. The service has the values from when it was started.
#include "src/switches/switches.h"

#include "src/server.h"

extern "C" {
#include "utils/guc.h"
}

namespace pg_gpu {
namespace {

enum CacheRules : uint8_t { kBothRules, kNoHorizon, kNoFollower };

constexpr config_enum_entry kCacheRules[] = {{"both", kBothRules, false},
                                             {"no_horizon", kNoHorizon, false},
                                             {"no_follower", kNoFollower, false},
                                             {nullptr, 0, false}};

int cache_rules = kBothRules;
bool pauses_always = false;
char* system_root = nullptr;

}  // namespace

TestSwitches test_switches() {
    return {cache_rules == kNoHorizon, cache_rules == kNoFollower, pauses_always, system_root};
}

void define_test_settings() {
    DefineCustomEnumVariable("pg_gpu.debug_cache_rules", "Switches off a rule that keeps the cache exact.", nullptr,
                             &cache_rules, kBothRules, kCacheRules, PGC_SUSET, 0, nullptr, nullptr, nullptr);
    DefineCustomBoolVariable("pg_gpu.debug_pauses", "Makes launches pause wherever they can.", nullptr, &pauses_always,
                             false, PGC_POSTMASTER, 0, nullptr, nullptr, nullptr);
    DefineCustomStringVariable("pg_gpu.debug_system_root", "The folder that has /proc and /sys.", nullptr, &system_root,
                               "", PGC_POSTMASTER, 0, nullptr, nullptr, nullptr);
}

}  // namespace pg_gpu
