#define _GNU_SOURCE

#include "os/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

int os_wakeup_open(void) {
    return os_checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

void os_wakeup_signal(int wakeup) {
    eventfd_write(wakeup, 1);
}

bool os_wait(int wakeup, os_watch first, os_watch second, int64_t timeout) {
    struct pollfd watched[] = {
        {wakeup, POLLIN, 0},
        {first.socket, first.writing ? POLLIN | POLLOUT : POLLIN, 0},
        {second.socket, second.writing ? POLLIN | POLLOUT : POLLIN, 0},
    };
    eventfd_t signals;
    poll(watched, 3, timeout > 0 ? (int)((timeout + MILLISECOND - 1) / MILLISECOND) : 0);
    return watched[0].revents && eventfd_read(wakeup, &signals) == 0;
}

size_t os_resolve(const char *host, const char *port, bool numeric, os_endpoint *found,
                  size_t limit, const char **reason) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                             .ai_flags = AI_NUMERICSERV | (numeric ? AI_NUMERICHOST : 0)};
    struct addrinfo *list;
    int error = getaddrinfo(host, port, &hints, &list);
    *reason = gai_strerror(error ? error : EAI_NONAME);
    if (error) {
        return 0;
    }
    size_t count = 0;
    for (struct addrinfo *item = list; item && count < limit; item = item->ai_next) {
        if (item->ai_addrlen <= sizeof found->address) {
            found[count] = (os_endpoint){.size = item->ai_addrlen};
            memcpy(found[count++].address, item->ai_addr, item->ai_addrlen);
        }
    }
    freeaddrinfo(list);
    return count;
}

int os_connect(const os_endpoint *endpoint) {
    struct sockaddr_storage address = {0};
    memcpy(&address, endpoint->address, endpoint->size);
    int handle = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (handle < 0) {
        return -errno;
    }
    int on = 1;
    setsockopt(handle, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int result = os_checked(connect(handle, (struct sockaddr *)&address, endpoint->size));
    if (result < 0 && result != -EINPROGRESS) {
        close(handle);
        return result;
    }
    return handle;
}

int os_connected(int handle) {
    struct pollfd watched = {handle, POLLOUT, 0};
    if (poll(&watched, 1, 0) <= 0) {
        return 0;
    }
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(handle, SOL_SOCKET, SO_ERROR, &error, &size);
    return error ? -error : 1;
}

static int transferred(ssize_t length) {
    return length < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : os_checked(length);
}

int os_send(int handle, const void *data, size_t size) {
    return transferred(send(handle, data, size, MSG_NOSIGNAL));
}

int os_receive(int handle, void *data, size_t size) {
    ssize_t length = recv(handle, data, size, 0);
    return length == 0 ? -ECONNRESET : transferred(length);
}
