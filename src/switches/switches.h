// What tests may change in the library, and users may not: some of it gives wrong answers.
//
// The library that is installed links shipped.cpp, in which nothing can be changed. The one that `make test-driver`
// builds links test/build/switches.cpp in its place, which has a setting for each switch.
#pragma once

namespace pg_gpu {

struct TestSwitches {
    // The two rules that keep the cache exact.
    bool ignores_horizon = false;
    bool ignores_follower = false;

    bool pauses_always = false;    // a launch does, wherever it can
    const char* system_root = "";  // where /proc and /sys are
};

TestSwitches test_switches();

// While the library is being loaded.
void define_test_settings();

}  // namespace pg_gpu
