// Collects finished work before the program can learn that it has finished. Its
// times are then in the trace, however the program ends afterwards.
#include "hsa.h"

#define WRAP_WAIT(type, name, parameters, arguments) \
    type wrap_##name parameters {                    \
        type result = real.name arguments;           \
        collect_all(false);                          \
        after_delay();                               \
        return result;                               \
    }

#define WRAP_LOAD(name)                                   \
    hsa_signal_value_t wrap_##name(hsa_signal_t signal) { \
        hsa_signal_value_t value = real.name(signal);     \
        if (value <= 0)                                   \
            collect_all(false);                           \
        return value;                                     \
    }
WRAP_LOAD(hsa_signal_load_relaxed)
WRAP_LOAD(hsa_signal_load_scacquire)

#define WRAP_WAIT_ONE(name)                                                                                     \
    WRAP_WAIT(hsa_signal_value_t, name,                                                                         \
              (hsa_signal_t signal, hsa_signal_condition_t condition, hsa_signal_value_t value, uint64_t limit, \
               hsa_wait_state_t state),                                                                         \
              (signal, condition, value, limit, state))
WRAP_WAIT_ONE(hsa_signal_wait_relaxed)
WRAP_WAIT_ONE(hsa_signal_wait_scacquire)

#define WRAP_WAIT_GROUP(name)                                                                                        \
    WRAP_WAIT(hsa_status_t, name,                                                                                    \
              (hsa_signal_group_t group, const hsa_signal_condition_t *conditions, const hsa_signal_value_t *values, \
               hsa_wait_state_t state, hsa_signal_t *signal, hsa_signal_value_t *value),                             \
              (group, conditions, values, state, signal, value))
WRAP_WAIT_GROUP(hsa_signal_group_wait_any_relaxed)
WRAP_WAIT_GROUP(hsa_signal_group_wait_any_scacquire)

#define WRAP_WAIT_MANY(name)                                                                                     \
    WRAP_WAIT(uint32_t, name,                                                                                    \
              (uint32_t count, hsa_signal_t *signals, hsa_signal_condition_t *conditions,                        \
               hsa_signal_value_t *values, uint64_t limit, hsa_wait_state_t state, hsa_signal_value_t *value),   \
              (count, signals, conditions, values, limit, state, value))
WRAP_WAIT_MANY(hsa_amd_signal_wait_any)
WRAP_WAIT_MANY(hsa_amd_signal_wait_all)

// A program has few handler functions, though it registers them very often. Each
// gets a wrapper of its own, so that registering needs no memory.
#define EACH_HANDLER(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

static hsa_amd_signal_handler handlers[16];

#define X(i)                                                       \
    static bool handler_##i(hsa_signal_value_t value, void *data) { \
        collect_all(false);                                        \
        return LOAD(handlers[i], ACQUIRE)(value, data);            \
    }
EACH_HANDLER(X)
#undef X

hsa_status_t wrap_hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                               hsa_signal_value_t value, hsa_amd_signal_handler handler, void *data) {
#define X(i) handler_##i,
    static const hsa_amd_signal_handler wrappers[] = {EACH_HANDLER(X)};
    for (size_t i = 0; handler && i < sizeof wrappers / sizeof *wrappers; i++) {
        hsa_amd_signal_handler known = LOAD(handlers[i], ACQUIRE);
        if ((!known && SWAP_IF(handlers[i], known, handler)) || known == handler) {
            handler = wrappers[i];
            break;
        }
    }
    return real.hsa_amd_signal_async_handler(signal, condition, value, handler, data);
}
