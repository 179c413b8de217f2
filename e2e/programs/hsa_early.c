// Uses HSA from a constructor: before main as a program, and inside dlopen as a library.
#include "hsa_setup.h"

__attribute__((constructor)) static void early(void) { one_life(1); }

int main(void) { return 0; }
