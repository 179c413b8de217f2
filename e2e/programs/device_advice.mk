# Wasteful programs, each beside its repair, for the advice about kernels, the runtime and the driver.

programs: $(STACKS:%=build/%/device_advice) build/openmp_advice

build/device_advice.o: $(HEADERS)

build/openmp_advice: openmp_advice.c
	clang-19 -O2 -gline-tables-only $(WARNINGS) -fopenmp --offload-arch=gfx90a --rocm-path=/usr --rocm-device-lib-path=$(BITCODE) \
		$< -Wl,-rpath,/usr/lib/llvm-19/lib -o $@
