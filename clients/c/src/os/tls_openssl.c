#include "os/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

#include "os/text.h"

struct tls {
    SSL *ssl;
    bool wants_write;
};

static const unsigned char protocols[] = {2, 'h', '2'};

static const char *library_error(const char *otherwise) {
    const char *text = ERR_reason_error_string(ERR_peek_error());
    return text ? text : otherwise;
}

bool tls_available(void) {
    return true;
}

static bool expect_host(SSL *ssl, const char *host) {
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host)) {
        return true;
    }
    char name[256] = {0};
    strncpy(name, host, sizeof name - 1);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return SSL_set1_host(ssl, name) && SSL_set_tlsext_host_name(ssl, name);
}

/* Each connection has a context of its own, and so reads a renewed CA file. */
static SSL *new_ssl(const char *ca_file, mvd_message *reason) {
    /* The game may exit while this thread is inside OpenSSL, which must not be torn down then. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *ssl = NULL;
    if (context && *ca_file && !SSL_CTX_load_verify_locations(context, ca_file, NULL)) {
        message_set(reason, "cannot read certificates from the CA file %s", ca_file);
    } else {
        ssl = context && (*ca_file || SSL_CTX_set_default_verify_paths(context)) ? SSL_new(context)
                                                                                 : NULL;
        if (!ssl) {
            message_set(reason, "cannot set TLS up: %s", library_error("out of memory"));
        }
    }
    SSL_CTX_free(context);
    return ssl;
}

tls *tls_new(int socket, const char *host, const char *ca_file, mvd_message *reason) {
    SSL *ssl = new_ssl(ca_file, reason);
    if (!ssl) {
        return NULL;
    }
    SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    SSL_set_mode(ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    tls *session = calloc(1, sizeof *session);
    if (!session || !SSL_set_min_proto_version(ssl, TLS1_2_VERSION) || !expect_host(ssl, host) ||
        SSL_set_alpn_protos(ssl, protocols, sizeof protocols) != 0 || !SSL_set_fd(ssl, socket)) {
        message_set(reason, "cannot set TLS up: %s", library_error("out of memory"));
        SSL_free(ssl);
        free(session);
        return NULL;
    }
    session->ssl = ssl;
    return session;
}

void tls_free(tls *session) {
    if (session) {
        SSL_free(session->ssl);
        free(session);
    }
}

static int outcome(tls *session, int result, mvd_message *reason) {
    int error = SSL_get_error(session->ssl, result);
    session->wants_write = error == SSL_ERROR_WANT_WRITE;
    if (result > 0) {
        return result;
    }
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
        return 0;
    }
    long verdict = SSL_get_verify_result(session->ssl);
    if (verdict != X509_V_OK) {
        message_set(reason, "its certificate is not trusted: %s",
                    X509_verify_cert_error_string(verdict));
    } else {
        message_set(reason, "TLS: %s", library_error("the connection was closed"));
    }
    return -1;
}

int tls_handshake(tls *session, mvd_message *reason) {
    ERR_clear_error();
    int result = outcome(session, SSL_connect(session->ssl), reason);
    const unsigned char *chosen;
    unsigned length;
    SSL_get0_alpn_selected(session->ssl, &chosen, &length);
    if (result > 0 && (length != protocols[0] || memcmp(chosen, protocols + 1, length) != 0)) {
        message_set(reason, "it does not speak HTTP/2");
        return -1;
    }
    return result;
}

int tls_send(tls *session, const void *data, size_t size, mvd_message *reason) {
    ERR_clear_error();
    return outcome(session, SSL_write(session->ssl, data, (int)size), reason);
}

int tls_receive(tls *session, void *data, size_t size, mvd_message *reason) {
    ERR_clear_error();
    return outcome(session, SSL_read(session->ssl, data, (int)size), reason);
}

bool tls_wants_write(const tls *session) {
    return session->wants_write;
}
