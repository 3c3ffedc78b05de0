# shellcheck shell=bash
# What this machine has: cores, memory, an NVIDIA card and nvcc.

# nproc alone would obey OMP_NUM_THREADS.
core_count() { env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc; }

# The memory that is free to use, within a container's limit.
available_memory_bytes() {
    local bytes file limit
    bytes=$(($(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo) * 1024))
    for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
        if [[ -r $file ]] && limit=$(< "$file") && [[ $limit =~ ^[0-9]+$ ]]; then
            bytes=$(min "$bytes" "$limit")
        fi
    done
    echo "$bytes"
}

has_gpu_driver() { [[ -e /dev/nvidiactl ]] || nvidia-smi -L &> /dev/null; }

# True also for a card that has no driver yet: NVIDIA's vendor id on a PCI display controller.
has_gpu() {
    local device
    has_gpu_driver && return
    for device in /sys/bus/pci/devices/*; do
        [[ $(< "$device/vendor") == 0x10de && $(< "$device/class") == 0x03* ]] && return
    done
    return 1
}

# Prints the path of nvcc, or fails. NVCC= (set, but empty) asks for a build without it.
find_nvcc() {
    if [[ -v NVCC ]]; then
        [[ -n $NVCC ]] && command -v "$NVCC"
    else
        PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v nvcc
    fi
}
