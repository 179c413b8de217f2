# The wasteful and repaired programs for the advice about the host. The rules do not depend on the stack.

programs: build/5.2.3/host_advice

build/host_advice.o: $(HEADERS)
