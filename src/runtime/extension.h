// Whether the current database has the extension.
#pragma once

namespace pg_gpu {

// Cheap after the first call.
bool extension_is_installed();

}  // namespace pg_gpu
