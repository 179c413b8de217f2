// ROCTx ranges and marks. The calls go on to whichever ROCTx library is loaded;
// without one, the stand-ins give the answers that both libraries give.
#include "imports.h"

static void stand_in_mark(const char *text) { (void)text; }

static int stand_in_push(const char *text) {
    (void)text;
    return self.range_depth++;
}

static int stand_in_pop(void) { return self.range_depth ? --self.range_depth : -1; }

static uint64_t stand_in_start(const char *text) {
    static uint64_t last_id;
    (void)text;
    return FETCH_ADD(last_id, 1) + 1;
}

static void stand_in_stop(uint64_t id) { (void)id; }

#define REAL(name, stand_in) ((__typeof__(stand_in) *)real_function(ID_##name, stand_in))

// A marker_record is the start of a range_record. The clock is read last, so
// that a range does not include the copying of its own text.
HOT void record_text(enum record_kind kind, const char *text, size_t size, uint64_t id) {
    bool has_id = size == sizeof(struct range_record);
    text = text ? text : "";
    struct marker_record *record = reserve_text(&self.writer, kind, &size, text, strlen(text));
    if (unlikely(!record))
        return;
    if (has_id)
        ((struct range_record *)record)->id = id;
    record->time = now();
    commit(&self.writer, size);
}

EXPORT void roctxMarkA(const char *text) {
    record_text(RECORD_MARK, text, sizeof(struct marker_record), 0);
    REAL(roctxMarkA, stand_in_mark)(text);
}

EXPORT int roctxRangePushA(const char *text) {
    int depth = REAL(roctxRangePushA, stand_in_push)(text);
    record_text(RECORD_PUSH, text, sizeof(struct marker_record), 0);
    return depth;
}

EXPORT int roctxRangePop(void) {
    record_text(RECORD_POP, "", sizeof(struct marker_record), 0);
    return REAL(roctxRangePop, stand_in_pop)();
}

EXPORT uint64_t roctxRangeStartA(const char *text) {
    uint64_t id = REAL(roctxRangeStartA, stand_in_start)(text);
    record_text(RECORD_RANGE_START, text, sizeof(struct range_record), id);
    return id;
}

EXPORT void roctxRangeStop(uint64_t id) {
    record_text(RECORD_RANGE_STOP, "", sizeof(struct range_record), id);
    REAL(roctxRangeStop, stand_in_stop)(id);
}
