// Tells the supervisor which device a thread was calling when it crashed, so that only that one is backed off.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>

namespace pg_gpu {

inline constexpr std::array kCrashSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

// The process still dies of the signal, having set the device's bit.
void report_crashes_to(std::atomic<uint32_t>& devices);

// For as long as the thread is calling a device.
class DeviceCall {
public:
    explicit DeviceCall(uint32_t device);
    DeviceCall(const DeviceCall&) = delete;
    DeviceCall& operator=(const DeviceCall&) = delete;
    ~DeviceCall();
};

}  // namespace pg_gpu
