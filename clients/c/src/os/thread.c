#define _GNU_SOURCE

#include "os/thread.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct os_thread {
    pthread_t id;
    void (*run)(void *);
    void *argument;
    bool detached;
};

static void *thread_main(void *argument) {
    os_thread *thread = argument;
    pthread_setname_np(pthread_self(), "mvd");
    thread->run(thread->argument);
    if (thread->detached) {
        free(thread);
    }
    return NULL;
}

static bool spawn(os_thread *thread, pthread_t *id) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(id, NULL, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        free(thread);
    }
    return !error;
}

static os_thread *thread_new(void (*run)(void *), void *argument, bool detached) {
    os_thread *thread = malloc(sizeof *thread);
    if (thread) {
        *thread = (os_thread){.run = run, .argument = argument, .detached = detached};
    }
    return thread;
}

os_thread *os_thread_start(void (*run)(void *), void *argument) {
    os_thread *thread = thread_new(run, argument, false);
    return thread && spawn(thread, &thread->id) ? thread : NULL;
}

void os_thread_join(os_thread *thread) {
    pthread_join(thread->id, NULL);
    free(thread);
}

bool os_thread_start_detached(void (*run)(void *), void *argument) {
    pthread_t id;
    os_thread *thread = thread_new(run, argument, true);
    return thread && spawn(thread, &id) && pthread_detach(id) == 0;
}

struct os_mutex {
    pthread_mutex_t inner;
};

os_mutex *os_mutex_new(void) {
    os_mutex *mutex = malloc(sizeof *mutex);
    if (mutex) {
        pthread_mutex_init(&mutex->inner, NULL);
    }
    return mutex;
}

void os_mutex_free(os_mutex *mutex) {
    if (mutex) {
        pthread_mutex_destroy(&mutex->inner);
        free(mutex);
    }
}

void os_lock(os_mutex *mutex) {
    pthread_mutex_lock(&mutex->inner);
}

void os_unlock(os_mutex *mutex) {
    pthread_mutex_unlock(&mutex->inner);
}
