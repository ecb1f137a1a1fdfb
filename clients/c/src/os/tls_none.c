/* A build without TLS refuses the settings that ask for it, so no session ever exists. */
#include "os/tls.h"

#include "os/text.h"

static int refuse(const tls *session, mvd_message *reason) {
    (void)session;
    message_set(reason, "the library was built with TLS=0");
    return -1;
}

bool tls_available(void) {
    return false;
}

tls *tls_new(int socket, const char *host, const char *ca_file, mvd_message *reason) {
    (void)socket, (void)host, (void)ca_file;
    refuse(NULL, reason);
    return NULL;
}

void tls_free(tls *session) {
    (void)session;
}

int tls_handshake(tls *session, mvd_message *reason) {
    return refuse(session, reason);
}

int tls_send(tls *session, const void *data, size_t size, mvd_message *reason) {
    (void)data, (void)size;
    return refuse(session, reason);
}

int tls_receive(tls *session, void *data, size_t size, mvd_message *reason) {
    (void)data, (void)size;
    return refuse(session, reason);
}

bool tls_wants_write(const tls *session) {
    (void)session;
    return false;
}
