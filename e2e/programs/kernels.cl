kernel void alpha(void) {}
kernel void beta(void) {}
kernel void __amd_rocclr_fromTheFuture(void) {}
