// The HSA runtime's tool interface: it calls OnLoad in the first hsa_init and
// OnUnload in the last hsa_shut_down, any number of times.
#include "hsa.h"

struct hsa_functions real;
struct runtime runtime;

// Tools with lower numbers load first, and so sit nearer to the hardware.
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 10;

struct table {
    uint32_t major, bytes, step, reserved;
    void *slots[];
};

struct root_table {
    uint32_t major, bytes, step, reserved;
    struct table *core, *amd;
};

static uint32_t slot_count(const struct table *table) { return (table->bytes - sizeof *table) / sizeof(void *); }

struct gpu *gpu_of(hsa_agent_t agent) {
    for (uint32_t i = 0; i < runtime.gpu_count; i++)
        if (runtime.gpus[i].agent.handle == agent.handle)
            return &runtime.gpus[i];
    return NULL;
}

// The runtime takes its own signals from the first pool that is fit for kernel arguments.
static hsa_status_t consider_pool(hsa_amd_memory_pool_t pool, void *unused) {
    uint32_t flags = 0;
    (void)unused;
    real.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (!runtime.signal_pool.handle && flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
        runtime.signal_pool = pool;
    return HSA_STATUS_SUCCESS;
}

static void define_gpu(hsa_agent_t agent) {
    static uint32_t last_serial;
    struct gpu_record record = {.head.value = ++last_serial};
    const struct {
        int attribute;
        void *value;
    } facts[] = {
        {HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, &record.number},
        {HSA_AMD_AGENT_INFO_DOMAIN, &record.pci_domain},
        {HSA_AMD_AGENT_INFO_BDFID, &record.pci_location},
        {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &record.compute_units},
        {HSA_AGENT_INFO_NAME, record.architecture},
        {HSA_AMD_AGENT_INFO_PRODUCT_NAME, record.product},
    };
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        real.hsa_agent_get_info(agent, facts[i].attribute, facts[i].value);
    record.number -= runtime.cpu_count; // the driver numbers the CPUs first
    runtime.gpus[runtime.gpu_count++] = (struct gpu){.agent = agent, .serial = last_serial};
    define(RECORD_GPU, &record, sizeof record, NULL, 0);
}

static hsa_status_t meet_agent(hsa_agent_t agent, void *unused) {
    hsa_device_type_t type = HSA_DEVICE_TYPE_DSP;
    (void)unused;
    real.hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_CPU) {
        runtime.cpu_count++;
        real.hsa_amd_agent_iterate_memory_pools(agent, consider_pool, NULL);
    } else if (type == HSA_DEVICE_TYPE_GPU && runtime.gpu_count < MAX_GPUS) {
        define_gpu(agent);
    }
    return HSA_STATUS_SUCCESS;
}

static void *hook(struct table *table, int slot, void *wrapper) {
    if (slot < 0 || (uint32_t)slot >= slot_count(table))
        return NULL;
    void *function = table->slots[slot];
    if (wrapper)
        table->slots[slot] = wrapper;
    return function;
}

static void install(struct root_table *root) {
    bool old_layout = root->amd->major == 1 && slot_count(root->amd) <= 51;
#define WRAPPER_USE(name) NULL
#define WRAPPER_WRAP(name) wrap_##name
#define CORE(how, name, slot) real.name = hook(root->core, slot, WRAPPER_##how(name));
#define AMD(how, name, old, new) real.name = hook(root->amd, old_layout ? old : new, WRAPPER_##how(name));
#include "hsa_slots.h"
}

// forget drops our state without touching GPU memory, which a forked child does not have.
static void forget(void) {
    keeper_forget();
    queues_forget();
    copies_forget();
    tracks_forget();
    watches_forget();
    memset(runtime.gpus, 0, runtime.gpu_count * sizeof *runtime.gpus);
    runtime.gpu_count = runtime.cpu_count = runtime.signal_pool.handle = 0;
    STORE(runtime.times_copies, false, RELAXED);
    STORE(runtime.running, false, RELEASE);
}

static void forget_in_children(void) { pthread_atfork(NULL, NULL, forget); }

EXPORT bool OnLoad(struct root_table *root, uint64_t version, uint64_t failed_count, const char *const *failed) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)version, (void)failed_count, (void)failed;
    bool known_layout = root->core->major <= 2 && slot_count(root->core) >= 125 && root->amd->major <= 2 &&
                        slot_count(root->amd) >= 41;
    if (runtime.running || !attached() || !known_layout)
        return false;
    pthread_once(&once, forget_in_children);
    install(root);
    real.hsa_iterate_agents(meet_agent, NULL);
    STORE(runtime.running, true, RELEASE);
    keeper_start();
    return true;
}

EXPORT void OnUnload(void) {
    if (!runtime.running)
        return;
    keeper_stop();
    tracks_close();
    forget();
}

// Most programs exit without shutting HSA down. Nothing is torn down here:
// other libraries' finalisers may still use the GPU.
__attribute__((destructor)) static void collect_at_exit(void) {
    if (LOAD(runtime.running, ACQUIRE))
        collect_all(true);
}
