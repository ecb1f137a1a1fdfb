/* Threads, locks and the words that two threads share. */
#ifndef MVD_THREAD_H
#define MVD_THREAD_H

#include <stdbool.h>

/* Atomic operations, for words that two threads share. */
#define LOAD(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_add_fetch(place, value, __ATOMIC_SEQ_CST)
#define SUBTRACT(place, value) __atomic_sub_fetch(place, value, __ATOMIC_SEQ_CST)

/* A new thread has every signal blocked. */
typedef struct os_thread os_thread;
os_thread *os_thread_start(void (*run)(void *), void *argument);
void os_thread_join(os_thread *thread);
bool os_thread_start_detached(void (*run)(void *), void *argument);

typedef struct os_mutex os_mutex;
os_mutex *os_mutex_new(void);
void os_mutex_free(os_mutex *mutex);
void os_lock(os_mutex *mutex);
void os_unlock(os_mutex *mutex);

#endif
