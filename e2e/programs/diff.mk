programs: build/5.2.3/hip_variants

build/hip_variants.o: $(HEADERS)
