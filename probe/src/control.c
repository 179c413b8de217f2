// The program's own say in what is recorded: ROCTx's pauses, and the ranges that the user chose.
#include <fnmatch.h>

#include "probe.h"

// The recorder finds it by this name, and fills it in before any program loads us.
__attribute__((section(".data"))) struct settings settings;
EXPORT extern struct settings roclens_settings __attribute__((alias("settings")));

uint32_t allowed_domains, thread_exceptions;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool toggled; // paused, unless it started so
static uint32_t open_chosen;
// The threads that are paused while the process is not, or the other way round.
static uint32_t exceptions[4096];

static bool process_paused(void) { return LOAD(toggled, RELAXED) != !!settings.starts_paused; }

static uint32_t allowed_if(bool paused) {
    bool outside = settings.chosen_ranges[0] && !LOAD(open_chosen, RELAXED);
    return paused || outside ? settings.wanted & LASTING_DOMAINS : settings.wanted;
}

static uint32_t *find_exception(uint32_t tid) {
    for (uint32_t i = 0, count = LOAD(thread_exceptions, ACQUIRE); i < count; i++)
        if (LOAD(exceptions[i], RELAXED) == tid)
            return &exceptions[i];
    return NULL;
}

uint32_t allowed_to_thread(void) { return allowed_if(process_paused() != !!find_exception(self.tid)); }

static bool records_nothing(void) { return allowed_if(process_paused() && !LOAD(thread_exceptions, RELAXED)) != settings.wanted; }

static void define_state(bool off) {
    struct marker_record record = {.head.value = off, .time = now()};
    define(RECORD_PAUSE, &record, sizeof record, NULL, 0);
}

void define_pause(void) {
    if (records_nothing())
        define_state(true);
}

static void unlock_in_child(void) { lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, unlock_in_child); }

static bool begin_change(void) {
    attached();
    pthread_mutex_lock(&lock);
    return records_nothing();
}

static void end_change(bool was_off) {
    STORE(allowed_domains, allowed_if(process_paused()), RELAXED);
    if (records_nothing() != was_off)
        define_state(!was_off);
    pthread_mutex_unlock(&lock);
}

static void set_exception(uint32_t tid, bool wanted) {
    uint32_t *place = find_exception(tid), count = thread_exceptions;
    if (place && !wanted) {
        STORE(*place, exceptions[count - 1], RELAXED);
        STORE(thread_exceptions, count - 1, RELEASE);
    } else if (!place && wanted && count < sizeof exceptions / sizeof *exceptions) {
        STORE(exceptions[count], tid, RELAXED);
        STORE(thread_exceptions, count + 1, RELEASE);
    }
}

// The thread id 0 is the whole process.
void pause_recording(uint64_t tid, bool paused) {
    bool was_off = begin_change();
    if (tid) {
        set_exception(tid, paused != process_paused());
    } else {
        STORE(toggled, paused != !!settings.starts_paused, RELAXED);
        STORE(thread_exceptions, 0, RELEASE);
    }
    end_change(was_off);
}

bool is_chosen(const char *range) {
    for (const char *pattern = (const char *)settings.chosen_ranges; *pattern; pattern += strlen(pattern) + 1)
        if (!strcmp(pattern, range) || !fnmatch(pattern, range, 0))
            return true;
    return false;
}

void count_chosen(int change) {
    bool was_off = begin_change();
    STORE(open_chosen, open_chosen + change, RELAXED);
    end_change(was_off);
}
