// Finds the functions behind our wrappers, and hands the wrappers to programs
// that look functions up with dlsym.
#include "imports.h"

#include <errno.h>
#include <limits.h>
#include <link.h>

void *real_functions[FUNCTION_COUNT];

#define HIP_FUNCTION(name, ...) X(name)
#define X(name) void name(void);
#include "hip_functions.h"
ROCTX_FUNCTIONS(X)
#undef X

static const struct {
    const char *name;
    void *wrapper;
} imports[FUNCTION_COUNT] = {
#define X(name) {#name, name},
#include "hip_functions.h"
    ROCTX_FUNCTIONS(X)
#undef X
};

// Sanitizers call dlsym before they are ready for instrumented code.
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void *dlsym_function(void *handle, const char *name);

EARLY static dlsym_function *real_dlsym(void) {
    static dlsym_function *function;
    if (!LOAD(function, RELAXED))
        STORE(function, (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"), RELAXED);
    return LOAD(function, RELAXED);
}

struct nth_library {
    int skip;
    char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *info, size_t size, void *data) {
    struct nth_library *nth = data;
    (void)size;
    if (nth->skip-- > 0)
        return 0;
    nth->path[0] = 0;
    strncat(nth->path, info->dlpi_name, sizeof nth->path - 1);
    return 1;
}

// search_libraries reaches those loaded RTLD_LOCAL, as Python loads them. It
// takes one path at a time, because dlopen inside dl_iterate_phdr can deadlock.
static void *search_libraries(enum function id) {
    Dl_info probe;
    dladdr(imports, &probe);
    bool after_probe = false; // an earlier wrapper of the same name would call us back
    void *function = NULL;
    struct nth_library nth;
    for (int i = 0; !function && (nth.skip = i, dl_iterate_phdr(copy_nth_path, &nth)); i++) {
        void *library = after_probe ? dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        after_probe = after_probe || !strcmp(nth.path, probe.dli_fname);
        if (library) {
            function = real_dlsym()(library, imports[id].name);
            dlclose(library);
        }
    }
    return function;
}

// The library of the last function found, which is likely to have the next one too.
static void *last_library;

void *find_real(enum function id, void *stand_in) {
    int saved = errno;
    void *function = real_dlsym()(RTLD_NEXT, imports[id].name);
    void *library = LOAD(last_library, ACQUIRE);
    if (!function && library)
        function = real_dlsym()(library, imports[id].name);
    if (!function)
        function = search_libraries(id);
    Dl_info owner;
    if (function && dladdr(function, &owner))
        // We keep the function's address, so its library must stay loaded.
        STORE(last_library, dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD), RELEASE);
    else
        function = stand_in;
    if (function != stand_in)
        define_libraries();
    dlerror(); // our failures are not the program's
    STORE(real_functions[id], function, RELEASE);
    errno = saved;
    return function;
}

void *next_definition(const char *name, const void *caller) {
    void *function = real_dlsym()(RTLD_NEXT, name);
    Dl_info owner; // its dependencies are out of RTLD_NEXT's sight if it was loaded RTLD_LOCAL
    void *library = !function && dladdr(caller, &owner) ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library) {
        function = real_dlsym()(library, name);
        dlclose(library);
    }
    dlerror();
    return function;
}

EARLY static int import_named(const char *name) {
    bool likely_ours = name[0] == 'h' || name[0] == 'r' || (name[0] == '_' && name[1] == 'Z');
    for (int id = 0; likely_ours && id < FUNCTION_COUNT; id++) {
        const char *a = name, *b = imports[id].name;
        while (*a && *a == *b) // not strcmp, which a sanitizer may be looking up
            a++, b++;
        if (*a == *b)
            return id;
    }
    return -1;
}

static void *dlsym_import(void *handle, const char *name) {
    enum function id = import_named(name);
    void *wrapper = imports[id].wrapper, *real = find_real(id, LOAD(real_functions[id], ACQUIRE));
    void *function = real_dlsym()(handle, name);
    // Without HIP, our wrappers must not make a program believe that it is there.
    if (function == wrapper && !real && id < HIP_FUNCTION_COUNT) {
        void *volatile missing = real_dlsym()(RTLD_NEXT, name); // sets dlerror; a tail call would find us again
        return missing;
    }
    return function && function == real ? wrapper : function;
}

EARLY __attribute__((used)) static dlsym_function *choose_dlsym(void *handle, const char *name) {
    return handle != RTLD_NEXT && import_named(name) >= 0 ? dlsym_import : real_dlsym();
}

// dlsym's answer depends on who calls it, so we must jump to it, not call it.
__asm__(".text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    sub $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    call choose_dlsym\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    add $24, %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".size dlsym, . - dlsym\n");
