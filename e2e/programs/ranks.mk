# An MPI job, with Debian's MPICH.

programs: build/5.2.3/ranks

build/ranks.o: $(HEADERS)
build/ranks.o: HIPFLAGS := -isystem /usr/include/x86_64-linux-gnu/mpich -DMPICH_SKIP_MPICXX
build/5.2.3/ranks: build/libstand_in.so
build/5.2.3/ranks: LINKFLAGS := -Wl,--no-as-needed,-rpath,'$$ORIGIN/..' build/libstand_in.so -lmpich
