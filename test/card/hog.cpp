// Takes all the free memory of the first card, prints how many megabytes that was, and holds it until its input ends.
#include <iostream>

#include "src/device/device.h"

int main() try {
    const std::unique_ptr<pg_gpu::Device> device = pg_gpu::cuda_devices().front().open();
    std::vector<pg_gpu::DeviceMemory> held;
    size_t total = 0;
    for (size_t bytes = size_t{1} << 30; bytes >= size_t{1} << 20;) {
        try {
            held.push_back(device->allocate(bytes, pg_gpu::Tier::kDevice));
            total += bytes;
        } catch (const pg_gpu::OutOfDeviceMemory&) {
            bytes /= 2;
        }
    }
    std::cout << (total >> 20) << std::endl;
    std::cin.ignore();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
