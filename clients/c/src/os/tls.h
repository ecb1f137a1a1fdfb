/* TLS on a connected socket that never blocks. Only a thread with SIGPIPE blocked may use it.
 * tls_openssl.c implements it, and tls_none.c stands in when the build has TLS=0. */
#ifndef MVD_TLS_H
#define MVD_TLS_H

#include "mvd.h"

typedef struct tls tls;

bool tls_available(void);

/* The peer must prove to be host, by ca_file or, if that is empty, the system's authorities. */
tls *tls_new(int socket, const char *host, const char *ca_file, mvd_message *reason);
void tls_free(tls *session);

/* These return 0 if they have to wait and -1 on failure. Otherwise the handshake returns 1, and a
 * transfer its length. */
int tls_handshake(tls *session, mvd_message *reason);
int tls_send(tls *session, const void *data, size_t size, mvd_message *reason);
int tls_receive(tls *session, void *data, size_t size, mvd_message *reason);

/* Reports whether the last call waits for the socket to take more. */
bool tls_wants_write(const tls *session);

#endif
