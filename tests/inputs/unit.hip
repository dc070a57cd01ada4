// One kernel, called NAME, with NOPS instructions that do nothing. It needs no ROCm header.
struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, __SIZE_TYPE__ shared, struct ihipStream_t *stream);

extern "C" __attribute__((global)) void NAME(int *result) {
#if __HIP_DEVICE_COMPILE__
    asm volatile(".rept %0\n s_nop 0\n .endr" : : "n"(NOPS));
#endif
    *result = 1;
}
