/* Name lookups, TCP sockets, and waiting for them. */
#ifndef MVD_SOCKET_H
#define MVD_SOCKET_H

#include "os/system.h"

/* A wakeup is a handle through which one thread ends another's os_wait. */
int os_wakeup_open(void);
void os_wakeup_signal(int wakeup);

typedef struct os_watch {
    int socket; /* negative for none */
    bool writing;
} os_watch;

/* Waits for the wakeup, either socket or the timeout. Returns true if the wakeup was signalled. */
bool os_wait(int wakeup, os_watch first, os_watch second, int64_t timeout);

typedef struct os_endpoint {
    uint32_t size;
    uint32_t address[7]; /* a sockaddr_in or sockaddr_in6 */
} os_endpoint;

/* Returns how many endpoints it found; with none, *reason says why. Blocks unless numeric. */
size_t os_resolve(const char *host, const char *port, bool numeric, os_endpoint *found,
                  size_t limit, const char **reason);

/* Sockets never block. A transfer returns its length, or 0 if it has to wait. */
int os_connect(const os_endpoint *endpoint);
int os_connected(int handle); /* 1 if so, 0 if not yet */
int os_send(int handle, const void *data, size_t size);
int os_receive(int handle, void *data, size_t size);

#endif
