// HSA programs that use queues and signals in the ways that the specification allows, and some that it does not.
#include <dlfcn.h>
#include <hsa/amd_hsa_queue.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include "hsa_setup.h"
#include "queue_descriptor.h"
#include "usage.h"

static void *launch_many(void *queue) {
    static uint32_t threads;
    uint32_t thread = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
    uint64_t alpha = kernel_named("alpha.kd");
    for (uint32_t i = 1; i <= 2000; i++)
        launch(queue, alpha, thread, i, no_signal);
    return NULL;
}

// Eight threads overrun one small queue, so most packets are published by another thread's doorbell.
static void one_small_queue(void) {
    start_hsa();
    hsa_queue_t *queue = new_queue(64);
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        OK(pthread_create(&threads[i], NULL, launch_many, queue));
    for (int i = 0; i < 8; i++)
        OK(pthread_join(threads[i], NULL));
    finish(queue);
    OK(hsa_queue_destroy(queue));
    OK(hsa_shut_down());
}

static void write_indexes(void) {
    start_hsa();
    hsa_queue_t *queue = new_queue(64);
    hsa_kernel_dispatch_packet_t packet = dispatch_of(kernel_named("beta.kd"), 1, 1, no_signal);
    uint64_t index = hsa_queue_load_write_index_relaxed(queue);
    write_packet(queue, index, &packet);
    hsa_queue_store_write_index_screlease(queue, index + 1);
    hsa_signal_store_relaxed(queue->doorbell_signal, index);

    EXPECT(hsa_queue_cas_write_index_scacq_screl(queue, index, 99) == index + 1);
    EXPECT(hsa_queue_cas_write_index_scacq_screl(queue, index + 1, index + 11) == index + 1);
    for (int i = 10; i >= 1; i--) // a batch, its first packet last
        write_packet(queue, index + i, &packet);
    hsa_signal_store_screlease(queue->doorbell_signal, index + 10);
    EXPECT(hsa_queue_load_write_index_scacquire(queue) == index + 11);
    finish(queue);
    EXPECT(hsa_queue_load_read_index_scacquire(queue) == index + 12);
}

// The program prints the times that it reads from its own signal.
static void reused_signal(void) {
    start_hsa();
    hsa_queue_t *queue = new_queue(64);
    hsa_signal_t signal = new_signal(1);
    OK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
    for (uint32_t i = 1; i <= 200; i++) {
        launch(queue, kernel_named(i % 2 ? "alpha.kd" : "beta.kd"), i, 1, signal);
        wait_for(signal);
        hsa_amd_profiling_dispatch_time_t time;
        OK(hsa_amd_profiling_get_dispatch_time(gpu, signal, &time));
        printf("ran %lu %lu\n", time.start, time.end);
        hsa_signal_store_relaxed(signal, 1);
    }
    OK(hsa_amd_profiling_set_profiler_enabled(queue, 0));
    launch(queue, kernel_named("alpha.kd"), 1, 2, signal);
    wait_for(signal);
}

// One signal counts down a barrier and many kernels on two queues, and a third queue waits for it.
static void shared_signal(void) {
    start_hsa();
    hsa_queue_t *queues[] = {new_queue(256), new_queue(256)}, *waiter = new_queue(64);
    hsa_signal_t gate = new_signal(1), count = new_signal(101);
    barrier(queues[0], gate, count);
    for (uint32_t i = 1; i <= 100; i++)
        launch(queues[i % 2], kernel_named("alpha.kd"), i, 1, count);
    barrier(waiter, count, no_signal);
    launch(waiter, kernel_named("beta.kd"), 1, 1, no_signal);
    hsa_signal_store_screlease(gate, 0);
    finish(waiter);
    EXPECT(hsa_signal_load_scacquire(count) == 0);
}

static void restarts(void) {
    for (uint32_t i = 1; i <= 100; i++) {
        one_life(i);
        print_usage(i);
    }
}

// Nothing orders these kernels, so they may overlap and end in any order.
static void unordered(void) {
    start_hsa();
    hsa_queue_t *queue = new_queue(64);
    hsa_signal_t signals[16];
    for (int i = 0; i < 16; i++)
        signals[i] = new_signal(0);
    for (uint32_t i = 1; i <= 3000; i++) {
        hsa_kernel_dispatch_packet_t packet = dispatch_of(kernel_named("alpha.kd"), i, 1, i % 3 ? no_signal : signals[i % 16]);
        packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
        if (packet.completion_signal.handle) { // reused at once, with no call that a tool could see
            int64_t *value = (int64_t *)packet.completion_signal.handle + 1;
            while (__atomic_load_n(value, __ATOMIC_ACQUIRE))
                usleep(10);
            __atomic_store_n(value, 1, __ATOMIC_RELAXED);
        }
        submit(queue, &packet);
    }
    finish(queue);
}

// Each kernel waits for one on another queue, which is submitted after it.
static void eight_queues(void) {
    start_hsa();
    hsa_queue_t *queues[8];
    hsa_signal_t done[9];
    for (int i = 0; i < 9; i++)
        done[i] = new_signal(0);
    for (int i = 0; i < 8; i++)
        queues[i] = new_queue(64);
    for (uint32_t round = 1; round <= 50; round++) {
        for (int i = 0; i < 8; i++)
            hsa_signal_store_relaxed(done[i], 1);
        for (int i = 0; i < 8; i++) {
            barrier(queues[i], done[i + 1], no_signal);
            launch(queues[i], kernel_named("beta.kd"), i + 1, round, done[i]);
        }
        wait_for(done[0]);
    }
}

static void extended_dispatch(void) {
    start_hsa();
    hsa_queue_t *queue = new_queue(64);
    hsa_kernel_dispatch_packet_t packet = dispatch_of(kernel_named("alpha.kd"), 5, 3 | 2 << 16, no_signal);
    packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC;
    packet.setup = 3 | 3 << 8;              // the format, and three dimensions
    packet.grid_size_z = 4 | 2 << 8 | 1 << 16; // workgroups in a cluster
    packet.workgroup_size_x = 64;
    submit(queue, &packet);
    finish(queue);
}

// Some runtimes move the write index in the queue's structure themselves.
static void own_write_index(void) {
    start_hsa();
    hsa_queue_t *queue = new_queue(64);
    hsa_kernel_dispatch_packet_t packet = dispatch_of(kernel_named("alpha.kd"), 1, 1, no_signal);
    for (int i = 0; i < 200; i++) {
        uint64_t index = __atomic_fetch_add(&((amd_queue_t *)queue)->write_dispatch_id, 1, __ATOMIC_SEQ_CST);
        write_packet(queue, index, &packet);
        hsa_signal_store_screlease(queue->doorbell_signal, index);
    }
    finish(queue);
}

// ROCm 10's way to make queues, from tool_stand_in.c: one in device memory, one that fails, and an ordinary one.
static void described_queues(void) {
    start_hsa();
    hsa_status_t (*create)(hsa_agent_t, struct queue_descriptor *, uint32_t) = dlsym(RTLD_DEFAULT, "hsa_amd_queue_create");
    struct queue_descriptor wanted[] = {{1, .flags = 1, .bytes = 4096}, {1, .bytes = 100}, {1, .bytes = 8192}};
    EXPECT(create(gpu, wanted, 3) == HSA_STATUS_ERROR_INVALID_ARGUMENT && !wanted[1].queue && wanted[0].flags == 1);
    for (uint32_t i = 0; i < 3; i += 2) {
        launch(wanted[i].queue, kernel_named("alpha.kd"), i + 1, 1, no_signal);
        finish(wanted[i].queue);
    }
}

static void private_signal(void) {
    start_hsa();
    launch(new_queue(64), kernel_named("alpha.kd"), 1, 1, (hsa_signal_t){(uint64_t)calloc(1, 128)});
    pause();
}

static void copies(void) {
    enum { SIZE = 100000 };
    start_hsa();
    unsigned char *in = allocate(cpu, SIZE), *out = allocate(cpu, SIZE), *a = allocate(gpu, SIZE), *b = allocate(gpu, SIZE);
    for (int i = 0; i < SIZE; i++)
        in[i] = i * 7;
    hsa_signal_t first = new_signal(1), second = new_signal(1), both = new_signal(2);
    OK(hsa_amd_memory_async_copy(a, gpu, in, cpu, SIZE, 0, NULL, first));
    puts("copy host_to_device 100000");
    OK(hsa_amd_memory_async_copy(b + 1, gpu, a, gpu, SIZE - 1, 1, &first, second));
    puts("copy device_to_device 99999");
    OK(hsa_amd_memory_async_copy(out, cpu, b + 1, gpu, 500, 1, &second, both));
    OK(hsa_amd_memory_async_copy(out + 500, cpu, b + 501, gpu, SIZE - 501, 1, &second, both));
    puts("copy device_to_host 99999");
    wait_for(both);
    EXPECT(!memcmp(in, out, SIZE - 1));

    hsa_signal_store_relaxed(first, 1);
    OK(hsa_amd_memory_async_copy(a, gpu, in, cpu, 0, 0, NULL, first));
    EXPECT(hsa_amd_memory_async_copy(a, gpu, in, cpu, 77, 1, NULL, first) == HSA_STATUS_ERROR_INVALID_ARGUMENT);

    OK(hsa_amd_memory_fill(a, 0x11111111, 100));
    OK(hsa_memory_copy(out, a, 404));
    puts("copy device_to_host 404");
    EXPECT(out[0] == 0x11 && out[399] == 0x11 && out[400] == in[400]);
}

static void cpu_copy(void) {
    start_hsa();
    hsa_signal_t done = new_signal(1);
    OK(hsa_amd_memory_async_copy(allocate(cpu, 300), cpu, allocate(cpu, 300), cpu, 300, 0, NULL, done));
    wait_for(done);
}

static void run_alone(const void *packet) {
    hsa_queue_t *queue = new_queue(64);
    submit(queue, packet);
    finish(queue);
}

static void unknown_packet(void) {
    start_hsa();
    run_alone(&(hsa_agent_dispatch_packet_t){.header = HSA_PACKET_TYPE_AGENT_DISPATCH});
}

static void unknown_builtin(void) {
    start_hsa();
    hsa_kernel_dispatch_packet_t packet = dispatch_of(kernel_named("__amd_rocclr_fromTheFuture.kd"), 1, 1, no_signal);
    run_alone(&packet);
}

static void unmapped_kernel(void) {
    start_hsa();
    hsa_kernel_dispatch_packet_t packet = dispatch_of(0x1000, 1, 1, no_signal);
    run_alone(&packet);
}

static void unknown_ioctl(void) {
    uint64_t argument = 0;
    EXPECT(ioctl(open("/dev/kfd", O_RDWR), _IOWR('K', 0x7e, uint64_t), &argument) == -1);
}

int main(int argc, char **argv) {
    CASE(one_small_queue) CASE(write_indexes) CASE(reused_signal) CASE(shared_signal) CASE(restarts) CASE(copies)
    CASE(unordered) CASE(eight_queues) CASE(extended_dispatch) CASE(own_write_index) CASE(described_queues)
    CASE(private_signal) CASE(cpu_copy) CASE(unknown_packet) CASE(unknown_builtin) CASE(unmapped_kernel) CASE(unknown_ioctl)
    return 2;
}
