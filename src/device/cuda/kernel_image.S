// Embeds the fat binary that nvcc made of the kernels: PTX, and machine code for the chosen architectures.
    .section .rodata
    .balign 16
    .globl pg_gpu_kernel_image
    .hidden pg_gpu_kernel_image
pg_gpu_kernel_image:
    .incbin KERNEL_IMAGE
    .section .note.GNU-stack, "", %progbits
