#include "src/cache/directory_memory.h"

#include <sys/mman.h>

#include "kernels/base/platform.h"
#include "src/runtime/settings.h"

extern "C" {
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "utils/dsa.h"
}

namespace pg_gpu::directory_memory {
namespace {

void* mapping = nullptr;
size_t mapping_bytes = 0;
uint8_t* area_start = nullptr;

dsa_area* area() {
    static dsa_area* attached = nullptr;
    if (attached == nullptr) {
        const InContext in(TopMemoryContext);
        attached = dsa_attach_in_place(area_start, nullptr);
        dsa_pin_mapping(attached);
        on_shmem_exit(dsa_on_shmem_exit_release_in_place, PointerGetDatum(area_start));
    }
    return attached;
}

}  // namespace

void* create(size_t header_bytes) {
    if (mapping != nullptr) munmap(mapping, mapping_bytes);
    header_bytes = align_up<size_t>(header_bytes, 4096);
    const size_t area_bytes = static_cast<size_t>(settings.cache_map_megabytes) << 20;
    mapping_bytes = header_bytes + area_bytes;
    mapping = mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        ereport(FATAL, errcode(ERRCODE_OUT_OF_MEMORY),
                errmsg("could not map %d MB of shared memory for pg_gpu: %m", settings.cache_map_megabytes),
                errhint("Lower pg_gpu.cache_map_size."));
    }
    madvise(mapping, mapping_bytes, MADV_DONTDUMP);
    area_start = at_offset<uint8_t>(mapping, header_bytes);

    const int tranche = LWLockNewTrancheId();
    LWLockRegisterTranche(tranche, "pg_gpu_cache_memory");
    dsa_area* created = dsa_create_in_place(area_start, area_bytes, tranche, nullptr);
    dsa_pin(created);
    dsa_set_size_limit(created, area_bytes);
    dsa_detach(created);
    return mapping;
}

void* allocate(size_t bytes) {
    const dsa_pointer pointer = dsa_allocate_extended(area(), bytes, DSA_ALLOC_NO_OOM | DSA_ALLOC_ZERO);
    return DsaPointerIsValid(pointer) ? dsa_get_address(area(), pointer) : nullptr;
}

// In an area of one segment, a dsa_pointer is an offset.
void release(void* memory) {
    if (memory != nullptr) dsa_free(area(), static_cast<uint8_t*>(memory) - area_start);
}

uint32_t compress(const void* memory) { return (static_cast<const uint8_t*>(memory) - area_start) / MAXIMUM_ALIGNOF; }

void* expand(uint32_t compressed) { return area_start + size_t{compressed} * MAXIMUM_ALIGNOF; }

}  // namespace pg_gpu::directory_memory
