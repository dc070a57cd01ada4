; kdasm asm misconfigured/k.s
