/* Fits the libraries that are linked into a release's tap to the machine that runs it, which may be
 * of any distribution. The Makefile defines two of OpenSSL's names as those of the functions here,
 * so the client calls these instead. */
#undef OPENSSL_init_ssl
#undef SSL_CTX_set_default_verify_paths

#include <openssl/ssl.h>
#include <stdio.h>
#include <stdlib.h>

/* Debian's static nghttp2 reaches stderr in a way that no shared library can, so it gets this. */
FILE *host_no_stderr;

int host_init_ssl(uint64_t options, const OPENSSL_INIT_SETTINGS *settings);
int host_trust_system(SSL_CTX *context);

/* The machine's openssl.cnf is for another OpenSSL, and can name modules that this one lacks. */
int host_init_ssl(uint64_t options, const OPENSSL_INIT_SETTINGS *settings) {
    return OPENSSL_init_ssl(options | OPENSSL_INIT_NO_LOAD_CONFIG, settings);
}

/* OpenSSL knows only where the builder's system keeps its certificate authorities. */
int host_trust_system(SSL_CTX *context) {
    static const char *const bundles[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* CentOS, Red Hat */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    };
    if (!getenv(X509_get_default_cert_file_env()) && !getenv(X509_get_default_cert_dir_env())) {
        for (size_t i = 0; i < sizeof bundles / sizeof *bundles; i++) {
            if (SSL_CTX_load_verify_locations(context, bundles[i], NULL)) {
                return 1;
            }
        }
    }
    return SSL_CTX_set_default_verify_paths(context);
}
