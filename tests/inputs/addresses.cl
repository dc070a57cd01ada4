// Calls, variables, function pointers and loops: each way in which code holds an address.
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

global int counter = 3;
global int zeros[100];
global int *global pointer = &zeros[3];
constant int table[4] = {1, 2, 3, 4};
__attribute__((visibility("default"))) global int exported = 5;

__attribute__((noinline)) int scale(int x) { return x * table[x & 3]; }
__attribute__((noinline, weak)) int shift(int x) { return x + *pointer; }

typedef int (*Step)(int);
global Step steps[2] = {scale, shift};

kernel void apply(global int *data, int count) {
  for (int i = 0; i < count; i++)
    if (data[i])
      data[i] = steps[i & 1](scale(data[i])) + counter + exported;
}

kernel void fill(global int *data, int count) { data[count] = count; }

// Its caller finds the end of `.init_array` through the global offset table.
__attribute__((constructor)) void start(void) { *(volatile global int *)&counter = 9; }
