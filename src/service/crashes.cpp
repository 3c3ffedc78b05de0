#include "src/service/crashes.h"

namespace pg_gpu {
namespace {

std::atomic<uint32_t>* report = nullptr;
thread_local volatile uint32_t called_device = 0;  // as a bit

}  // namespace

void report_crashes_to(std::atomic<uint32_t>& devices) {
    report = &devices;
    struct sigaction action {};
    action.sa_flags = SA_RESETHAND;
    action.sa_handler = [](int signal) {
        *report |= called_device;
        raise(signal);
    };
    for (const int signal : kCrashSignals) sigaction(signal, &action, nullptr);
}

DeviceCall::DeviceCall(uint32_t device) { called_device = 1U << device; }

DeviceCall::~DeviceCall() { called_device = 0; }

}  // namespace pg_gpu
