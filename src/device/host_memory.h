// How much of the host's memory is still to be had.
#pragma once

#include <string>

namespace pg_gpu {

// What this process could take without swapping, within the machine's memory and the limits of its control groups.
size_t available_host_memory();

// Throws OutOfDeviceMemory, which names the action, unless taking so many bytes would leave as many again. Linux itself
// would grant them, and later kill a process, perhaps one of the server's.
void check_host_has_room(size_t bytes, const char* action);

// The bytes of a mapping that the host has yet to find room for. It must start at a page.
size_t untouched_bytes(void* memory, size_t bytes);

// The value on the first line that starts with `key`, in a file such as /proc/cpuinfo. Empty if there is none.
std::string system_value(const std::string& path, const std::string& key);

}  // namespace pg_gpu
