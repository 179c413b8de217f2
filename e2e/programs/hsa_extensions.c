// Calls a function of each of HSA's four tables. The virtual GPU has no images and ROCm no finaliser, so those two fail.
#include <hsa/hsa_ext_finalize.h>
#include <hsa/hsa_ext_image.h>

#include "hsa_setup.h"

int main(void) {
    start_hsa();
    hsa_signal_t signal = new_signal(-7);
    EXPECT(hsa_signal_load_relaxed(signal) == -7);
    unsigned char *memory = allocate(gpu, 4096);
    OK(hsa_amd_memory_fill(memory, 1, 100));
    hsa_queue_t *queue = new_queue(64);
    launch(queue, kernel_named("alpha.kd"), 1, 1, no_signal);
    finish(queue);
    printf("%d %d\n", hsa_ext_sampler_destroy((hsa_agent_t){0}, (hsa_ext_sampler_t){0}) != 0, hsa_ext_program_destroy((hsa_ext_program_t){0}) != 0);
}
