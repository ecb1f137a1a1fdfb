/* The player is linked with --wrap=getaddrinfo, to have a name with several addresses: the name
 * PORT-PORT-....test stands for those ports of the loopback address, in that order. */
#define _GNU_SOURCE

#include <netdb.h>
#include <stdio.h>
#include <string.h>

typedef int resolver(const char *host, const char *port, const struct addrinfo *hints,
                     struct addrinfo **list);

resolver real_resolve __asm__("__real_getaddrinfo");
resolver resolve __asm__("__wrap_getaddrinfo");

int resolve(const char *host, const char *port, const struct addrinfo *hints,
            struct addrinfo **list) {
    if (!strstr(host, ".test") || hints->ai_flags & AI_NUMERICHOST) {
        return real_resolve(host, port, hints, list);
    }
    char number[6];
    for (*list = NULL; sscanf(host, "%5[0-9]", number) == 1; host += strlen(number) + 1) {
        int error = real_resolve("127.0.0.1", number, hints, list);
        if (error) {
            return error;
        }
        list = &(*list)->ai_next;
    }
    return 0;
}
