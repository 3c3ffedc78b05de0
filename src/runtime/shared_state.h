// Sets up what pg_gpu keeps in shared memory, and gives server code the queue.
#pragma once

#include "src/server.h"

#include "src/queue/queue.h"

struct LWLock;

namespace pg_gpu {

// It is called in the postmaster, at start and again after a crash, with the lock that guards the cache.
using CacheCreator = void (*)(LWLock* lock);

void request_shared_state(CacheCreator creator);

// Raises an error that says what to do if the library was not preloaded.
Queue& queue();

// The devices that the service has listed.
std::span<DeviceStatus> devices();

// Waits, interruptibly and for a bounded time, while the service is still opening devices.
void wait_for_devices();

}  // namespace pg_gpu
