# The programs that the end-to-end tests run.

CFLAGS := -std=gnu11 -D_GNU_SOURCE -O2 $(WARNINGS) -Iexamples -pthread
vpath %.c e2e/programs
vpath %.cl e2e/programs

programs: $(foreach name,pipeline hip_work hip_memory,$(STACKS:%=build/%/$(name))) \
	$(addprefix build/,hsa_work kernels.hsaco openmp ranges ranges_old ranges_new late_binding)

build/hip_work.o build/hip_memory.o: e2e/programs/check.h

build/hsa_work: hsa_work.c e2e/programs/hsa_setup.h e2e/programs/check.h
	cc $(CFLAGS) $< -lhsa-runtime64 -o $@

build/%.hsaco: %.cl
	clang-19 -x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx90a -mcode-object-version=4 -nogpulib -O2 $< -o $@

build/openmp: openmp.c
	clang-19 -O2 $(WARNINGS) -D_GNU_SOURCE -fopenmp --offload-arch=gfx90a --rocm-path=/usr --rocm-device-lib-path=$(BITCODE) \
		$< -Wl,-rpath,/usr/lib/llvm-19/lib -o $@

build/ranges build/late_binding: build/%: %.c e2e/programs/check.h
	cc $(CFLAGS) $< -o $@

# Neither ROCTx library is packaged, so one stand-in is built under each name.
roctx_old := libroctx64.so.4
roctx_new := librocprofiler-sdk-roctx.so.1

build/$(roctx_old) build/$(roctx_new): roctx_stand_in.c
	cc $(CFLAGS) -shared -fPIC -Wl,-soname,$(@F) $< -o $@

build/ranges_old: build/$(roctx_old)
build/ranges_new: build/$(roctx_new)
build/ranges_old build/ranges_new: build/ranges_%: ranges.c e2e/programs/check.h
	cc $(CFLAGS) $< -Wl,--no-as-needed,-rpath,'$$ORIGIN' build/$(roctx_$*) -o $@
