// A vector addition that declares the little it needs, so that it compiles without ROCm's headers.
struct dim3 {
    unsigned x, y = 1, z = 1;
    dim3(unsigned x) : x(x) {}
};
extern "C" int __hipPushCallConfiguration(dim3 grid, dim3 block, __SIZE_TYPE__ shared = 0, void *stream = nullptr);
extern "C" int hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, __SIZE_TYPE__ shared, void *stream);

extern "C" __attribute__((global)) void vadd(const float *left, const float *right, float *sum) {
    unsigned lane = __builtin_amdgcn_workitem_id_x();
    sum[lane] = left[lane] + right[lane];
}

int main() { vadd<<<1, 64>>>(nullptr, nullptr, nullptr); }
