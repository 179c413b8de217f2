// HIP programs that make work for the driver: scratch memory, page migration and sensors.
#include <errno.h>
#include <fcntl.h>
#include <hip/hip_runtime.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "check.h"

__global__ void plain() {}

// Indexing by an argument keeps the array out of registers.
template <int Words> __global__ void spills(int *out, int at) {
    volatile int words[Words];
    words[at] = threadIdx.x;
    if (out)
        *out = words[at + 1];
}

// The first two kernels each enlarge the queue's scratch, and the third finds enough.
static void scratch() {
    spills<32><<<1, 64>>>(nullptr, 0);
    spills<128><<<2, 64>>>(nullptr, 0);
    spills<32><<<3, 64>>>(nullptr, 0);
    OK(hipDeviceSynchronize());
}

// So much scratch is lent for one kernel at a time.
static void scratch_once() {
    spills<4096><<<1, 64>>>(nullptr, 0);
    spills<4096><<<2, 64>>>(nullptr, 0);
    plain<<<3, 64>>>();
    OK(hipDeviceSynchronize());
}

static const size_t moved = 16 << 20;

static void prefetch(char *memory, size_t bytes, int device) {
    OK(hipMemPrefetchAsync(memory, bytes, device, nullptr));
    plain<<<1, 64>>>(); // ends only when the queues are back
    OK(hipDeviceSynchronize());
}

static void migrate() {
    char *managed;
    OK(hipMallocManaged(&managed, 2 * moved));
    // The driver would move a piece that crosses a multiple of 1 GiB as two.
    char *piece = managed + (-(uintptr_t)managed & (moved - 1));
    memset(piece, 7, moved);
    prefetch(piece, moved, 0);
    prefetch(piece, moved, hipCpuDeviceId);
    OK(hipMemset(piece, 9, moved - 1));
    OK(hipDeviceSynchronize());
    EXPECT(piece[0] == 9 && piece[moved - 1] == 7);
    OK(hipFree(managed));
    printf("%zu bytes each way\n", moved);
}

static long read_number(int fd) {
    char text[32] = "";
    EXPECT(pread(fd, text, sizeof text - 1, 0) > 0);
    return atol(text);
}

// Returns a descriptor for each GPU's events.
static std::vector<int> subscribe(uint64_t mask) {
    OK(hipInit(0));
    std::vector<int> all;
    int kfd = open("/dev/kfd", O_RDWR);
    for (int node = 1;; node++) {
        int id = open(("/sys/class/kfd/kfd/topology/nodes/" + std::to_string(node) + "/gpu_id").c_str(), O_RDONLY);
        if (id < 0)
            break;
        uint32_t arguments[2] = {(uint32_t)read_number(id), 0};
        OK(ioctl(kfd, _IOWR('K', 0x1f, uint32_t[2]), arguments));
        EXPECT(write(arguments[1], &mask, sizeof mask) == sizeof mask);
        all.push_back(arguments[1]);
        close(id);
    }
    close(kfd);
    return all;
}

static void print_events(const std::vector<int> &all) {
    for (size_t gpu = 0; gpu < all.size(); gpu++) {
        printf("GPU %zu\n", gpu);
        char text[100];
        for (pollfd ready = {all[gpu], POLLIN, 0}; poll(&ready, 1, 0) == 1;) {
            ssize_t size = read(all[gpu], text, sizeof text);
            EXPECT(size > 0);
            fwrite(text, 1, size, stdout);
        }
        EXPECT(read(all[gpu], text, sizeof text) == -1 && errno == EAGAIN);
    }
}

static void events() {
    std::vector<int> all = subscribe(0x7ff);
    migrate();
    migrate(); // as a rule at the same address
    print_events(all);
}

// Only the starts of migrations are asked for, and more of them than fit.
static void overflow() {
    std::vector<int> all = subscribe(1 << 4);
    char *managed;
    OK(hipMallocManaged(&managed, 4096));
    for (int i = 0; i < 200; i++)
        prefetch(managed, 4096, i % 2 ? hipCpuDeviceId : 0);
    print_events(all);
}

// Run it with kernels of some hundred milliseconds.
static void sensors() {
    const char *names[] = {"gpu_busy_percent", "mem_info_vram_used", "hwmon/hwmon0/power1_average", "hwmon/hwmon0/freq1_input",
                           "hwmon/hwmon0/temp2_input"};
    std::vector<int> files;
    for (const char *name : names)
        files.push_back(open((std::string("/sys/bus/pci/devices/0000:01:00.0/") + name).c_str(), O_RDONLY));
    auto print = [&] {
        usleep(300000);
        for (int fd : files)
            printf("%ld ", read_number(fd));
        puts("");
    };
    print();
    void *memory;
    OK(hipMalloc(&memory, 1 << 30));
    plain<<<1, 64>>>();
    print();
    OK(hipDeviceSynchronize());
    OK(hipFree(memory));
    print();
}

int main(int argc, char **argv) {
    CASE(scratch) CASE(scratch_once) CASE(migrate) CASE(events) CASE(overflow) CASE(sensors)
    return 2;
}
