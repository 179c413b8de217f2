// glibc 2.32 and 2.34 gave these functions new symbol versions. Binding the old
// ones lets the same build load on glibc 2.28.
#pragma once

#include <dlfcn.h>
#include <pthread.h>

#ifndef SANITIZED // sanitizers must see the calls
#define OLD_VERSION(name) __asm__(".symver " #name "," #name "@GLIBC_2.2.5")
OLD_VERSION(dladdr);
OLD_VERSION(dlclose);
OLD_VERSION(dlerror);
OLD_VERSION(dlvsym);
OLD_VERSION(pthread_create);
OLD_VERSION(pthread_detach);
OLD_VERSION(pthread_join);
OLD_VERSION(pthread_key_create);
OLD_VERSION(pthread_mutex_trylock);
OLD_VERSION(pthread_once);
OLD_VERSION(pthread_setspecific);
OLD_VERSION(pthread_sigmask);
#endif
