#include "src/switches/switches.h"

namespace pg_gpu {

TestSwitches test_switches() { return {}; }

void define_test_settings() {}

}  // namespace pg_gpu
