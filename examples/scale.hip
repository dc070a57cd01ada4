// A HIP library of one kernel. It declares the little that it needs, so it compiles without ROCm.
struct dim3 {
    unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               __SIZE_TYPE__ shared, struct ihipStream_t *stream);

extern "C" __attribute__((global)) void scale(float *data) {
    data[__builtin_amdgcn_workitem_id_x()] *= 4.0f;
}
