// ROCTx programs, which need no GPU.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "roctx.h"

static void *stop_range(void *id) {
    roctxRangeStop(*(uint64_t *)id);
    return NULL;
}

static void on_a_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, function, argument));
    OK(pthread_join(thread, NULL));
}

static void kinds(void) {
    char text[] = "inner";
    EXPECT(roctxRangePop() == -1);
    EXPECT(roctxRangePushA("outer") == 0);
    uint64_t id = roctxRangeStartA("across threads");
    EXPECT(roctxRangePushA(text) == 1);
    strcpy(text, "XXXXX"); // the text need only last as long as the call
    roctxMarkA("mark");
    usleep(2000);
    EXPECT(roctxRangePop() == 1);
    EXPECT(roctxRangePop() == 0);
    on_a_thread(stop_range, &id);
    roctxRangePushA("never closed");
}

static void odd_texts(void) {
    static char huge[100001];
    const char *texts[] = {"", "a \"quoted\", two-line\ntext", "=1+1", "\033[2Jescape", "größe 測定", "\xff\xfe", memset(huge, 'x', 100000)};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        roctxRangePushA(texts[i]);
        roctxRangePop();
    }
}

static void *one_range(void *text) {
    roctxRangePushA(text);
    roctxRangePop();
    return NULL;
}

static void short_threads(void) {
    for (int i = 0; i < 2000; i++)
        on_a_thread(one_range, "thread");
}

static void family(void) {
    one_range("parent");
    if (fork() == 0) {
        one_range("before exec");
        execl("/proc/self/exe", "ranges", "orphan", NULL);
    }
    one_range("parent");
}

static void orphan(void) {
    usleep(100000);
    one_range("orphan");
}

int main(int argc, char **argv) {
    CASE(kinds) CASE(odd_texts) CASE(short_threads) CASE(family) CASE(orphan)
    return 2;
}
