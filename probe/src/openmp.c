// OpenMP's tool interface, OMPT. The numbers are those of the OpenMP 5.2 specification.
#include "hsa.h"
#include "imports.h"

enum { BEGIN = 1, END = 2 };

static void scope(int endpoint, uint32_t kind, const void *site, uint64_t bytes) {
    if (endpoint & BEGIN)
        begin_scope(MARKER_OPENMP, kind, "", site, bytes);
    if (endpoint & END)
        end_scope(MARKER_OPENMP, kind);
}

// Code from a library that was opened late starts with one of these.
static void outer_scope(int endpoint, uint32_t kind, const void *site, uint64_t bytes) {
    if (endpoint & BEGIN && recording() & DOMAIN_OPENMP)
        define_libraries();
    scope(endpoint, kind, site, bytes);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static uint32_t parallel_kind(uint32_t flags) { return SCOPE_PARALLEL + !!(flags & 0x40000000); } // a league of teams

static void parallel_begin(void *task, void *frame, void *region, unsigned threads, int flags, const void *site) {
    outer_scope(BEGIN, parallel_kind(flags), site, 0);
}

static void parallel_end(void *region, void *task, int flags, const void *site) { scope(END, parallel_kind(flags), site, 0); }

static void work(int type, int endpoint, void *region, void *task, uint64_t count, const void *site) {
    enum { SINGLE_OTHER = 4, LOOP = 1, FIRST_LOOP_SCHEDULE = 10 };
    if (type != SINGLE_OTHER)
        scope(endpoint, SCOPE_WORK + (type >= FIRST_LOOP_SCHEDULE ? LOOP : type), site, 0);
}

static void masked(int endpoint, void *region, void *task, const void *site) { scope(endpoint, SCOPE_MASKED, site, 0); }

// A worker leaves the barrier that ends a region only when the next region starts, so that one says nothing.
static void synchronise(int type, int endpoint, void *region, void *task, const void *site) {
    enum { EXPLICIT_BARRIER = 3, WORKSHARE_BARRIER = 8 };
    if (type >= EXPLICIT_BARRIER && type <= WORKSHARE_BARRIER)
        scope(endpoint, SCOPE_SYNC + type, site, 0);
}

// A lock that is only tested, or that the thread holds already, is never reported as acquired.
static bool always_acquired(int type) {
    enum { LOCK = 1, CRITICAL = 5 };
    return type == LOCK || type >= CRITICAL;
}

static __thread bool awaits_lock __attribute__((tls_model("initial-exec")));

static void lock_acquire(int type, unsigned hint, unsigned kind, uint64_t id, const void *site) {
    if (awaits_lock) // older runtimes report a failed test as a plain lock
        scope(END, SCOPE_LOCK + 1, NULL, 0);
    if ((awaits_lock = always_acquired(type)))
        scope(BEGIN, SCOPE_LOCK + type, site, 0);
}

static void lock_acquired(int type, uint64_t id, const void *site) {
    if (awaits_lock)
        scope(END, SCOPE_LOCK + type, site, 0);
    awaits_lock = false;
}

// A task's word holds where it was made, and this while it runs. A task can move between threads.
static const uint64_t RUNNING = 1ull << 63;

static void task_create(void *parent, void *frame, uint64_t *task, int flags, int dependences, const void *site) {
    enum { EXPLICIT = 4 };
    STORE(*task, flags & EXPLICIT ? (uint64_t)site : 0, RELAXED);
}

static void task_schedule(uint64_t *prior, int status, uint64_t *next) {
    enum { YIELD = 2, DETACH = 4, SWITCH = 7 };
    if (status > DETACH && status != SWITCH) // another task's event was fulfilled
        return;
    uint64_t coming = next ? LOAD(*next, RELAXED) : 0, going = prior ? LOAD(*prior, RELAXED) : 0;
    if ((status == SWITCH || status == YIELD) && coming && !(coming & RUNNING)) {
        scope(BEGIN, SCOPE_TASK, (void *)coming, 0);
        STORE(*next, coming | RUNNING, RELAXED);
    } else if (going & RUNNING) {
        STORE(*prior, going & ~RUNNING, RELAXED);
        scope(END, SCOPE_TASK, NULL, 0);
    }
}

static void target(int type, int endpoint, int device, void *task, void *target_task, void *data, const void *site) {
    outer_scope(endpoint, SCOPE_TARGET + type % 8, site, 0); // nowait adds 8
}

static void data_operation(int endpoint, void *target_task, void *data, void *id, int type, void *from, int from_device,
                           void *to, int to_device, size_t bytes, const void *site) {
    enum { ALLOCATE = 1, TO_DEVICE, FROM_DEVICE, DELETE };
    type %= 16; // async adds 16
    bool copies = type == TO_DEVICE || type == FROM_DEVICE;
    if (settings.wanted & DOMAIN_ALLOCATIONS && (type == ALLOCATE ? endpoint & END : type == DELETE && endpoint & BEGIN))
        define_memory(type == ALLOCATE ? MEMORY_GIVEN : MEMORY_RETURNED, (uint64_t)(type == ALLOCATE ? to : from), bytes, (struct place){0});
    if (copies && endpoint == END && self.origin.mode & IN_TRANSFER)
        end_transfer(to, from, bytes, false);
    outer_scope(endpoint, SCOPE_DATA + type, site, bytes);
    if (copies && endpoint == BEGIN && work_domains() & DOMAIN_COPIES)
        begin_transfer(false);
}

static int initialise(void *(*look_up)(const char *), int device, void *data) {
    static const struct {
        int event;
        void *callback;
    } callbacks[] = {{3, parallel_begin}, {4, parallel_end}, {5, task_create}, {6, task_schedule}, {20, work}, {21, masked},
                     {23, synchronise}, {26, lock_acquire}, {27, lock_acquired}, {33, target}, {34, data_operation}};
    enum { NEVER = 1 };
    int (*set_callback)(int, void *) = look_up("ompt_set_callback");
    bool complete = set_callback;
    for (size_t i = 0; set_callback && i < sizeof callbacks / sizeof *callbacks; i++)
        complete &= set_callback(callbacks[i].event, callbacks[i].callback) > NEVER;
    if (!complete)
        define_gap(GAP_OPENMP);
    return 1;
}

static void finalise(void *data) {}

// A runtime takes one tool. If the program has its own, it keeps it.
EXPORT void *ompt_start_tool(unsigned version, const char *runtime_name) {
    static struct {
        void *initialise, *finalise;
        uint64_t data;
    } tool = {initialise, finalise, 0};
    static bool asking; // the runtime's own definition asks the next one in turn
    if (asking)
        return NULL;
    __typeof__(ompt_start_tool) *next = next_definition(__func__, __builtin_return_address(0));
    asking = true;
    void *theirs = next ? next(version, runtime_name) : NULL;
    asking = false;
    if (theirs)
        define_gap(GAP_OPENMP);
    return theirs ?: &tool;
}
