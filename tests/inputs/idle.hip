// Kernels for which a compiler takes shortcuts.
#define KERNEL extern "C" __attribute__((global)) void

__attribute__((device, noinline)) void nothing() { asm volatile(""); }

// Sets up scratch memory, and asks for none.
KERNEL calls() { nothing(); }

// Has no instructions, so the next kernel starts at the same address.
KERNEL unreachable() { __builtin_unreachable(); }

// On gfx8, fills its SGPRs before the work-group id.
KERNEL traps(int *out) {
  if (*out) __builtin_trap();
  *out = 1;
}
