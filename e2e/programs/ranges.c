// ROCTx programs, which need no GPU.
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/mman.h>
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
    if (!roctxRangePushA)
        return NULL;
    roctxRangePushA(text);
    roctxRangePop();
    return NULL;
}

static void short_threads(void) {
    for (int i = 0; i < 10000; i++)
        on_a_thread(one_range, "thread");
}

static char program[4096];

static void become(const char *next) {
    execl(program, "ranges", next, NULL);
    EXPECT(!"exec");
}

static void leaf(void) { one_range("leaf"); }

static void orphan(void) {
    usleep(100000);
    one_range("orphan");
}

// It does what daemons do, and outlives its parent and grandparent.
static void detaches(void) {
    one_range("before closing");
    closefrom(0);
    OK(chdir("/"));
    EXPECT(setsid() > 0);
    on_a_thread(one_range, "after closing");
    if (fork() == 0)
        become("orphan");
}

static void family(void) {
    one_range("parent");
    for (int i = 0; i < 64; i++) {
        pid_t child = -1;
        if (i % 2)
            OK(posix_spawn(&child, program, NULL, NULL, (char *[]){"ranges", "leaf", NULL}, environ));
        else if (fork() == 0)
            one_range("forked"), _exit(0);
    }
    if (fork() == 0)
        become("detaches");
    for (int status; wait(&status) > 0;)
        EXPECT(status == 0);
    become("leaf");
}

// It keeps count of its marks in a file, which outlasts any way of dying.
static void floods(void) {
    int file = open("made", O_RDWR);
    volatile uint64_t *made = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    EXPECT(made != MAP_FAILED);
    for (;;) {
        roctxMarkA("flood");
        ++*made;
    }
}

// Each text is different, so the trace grows quickly.
static void many_texts(void) {
    for (uint64_t i = 0, x = 1; i < 600000; i++) {
        char text[32];
        snprintf(text, sizeof text, "%016lx", x = x * 6364136223846793005 + 1442695040888963407);
        one_range(text);
    }
}

// Overwrites some of the memory that it shares with the recorder, as a wild pointer would.
static void scribbles(void) {
    srand(atoi(getenv("SEED")));
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 10000; i++)
            one_range("between");
        char line[512], *start, *end;
        FILE *maps = fopen("/proc/self/maps", "r");
        while (fgets(line, sizeof line, maps)) {
            if (!strstr(line, "roclens-rings") || sscanf(line, "%p-%p", &start, &end) != 2 || rand() % 4)
                continue;
            // Half of the time it hits the headers, and the rest of the time most of a ring.
            size_t from = rand() % 2 ? rand() % 160 : 4096, length = from < 4096 ? 1 + rand() % 16u : (size_t)(end - start) - from;
            for (size_t i = from; i < from + length; i++)
                start[i] = round % 2 ? rand() : 0;
        }
        fclose(maps);
        on_a_thread(one_range, "between");
    }
}

int main(int argc, char **argv) {
    EXPECT(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    CASE(leaf) CASE(detaches) CASE(floods) CASE(many_texts) CASE(scribbles)
    CASE(kinds) CASE(odd_texts) CASE(short_threads) CASE(family) CASE(orphan)
    return 2;
}
