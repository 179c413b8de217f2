# The program of the tests of where the time went.

programs: $(STACKS:%=build/%/hip_time)

build/hip_time.o: $(HEADERS)
