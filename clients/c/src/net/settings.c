#include "net/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "os/text.h"
#include "os/tls.h"

#define DEFAULT_PORT "7960"
#define MIB ((size_t)1 << 20)
#define DIGITS "0123456789"
#define ALPHANUMERIC DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

mvd_options mvd_default_options(void) {
    return (mvd_options){
        .address = "127.0.0.1:" DEFAULT_PORT, .buffer_size = 16 * MIB, .spill_limit = 256 * MIB};
}

static bool consists_of(const char *text, const char *characters) {
    return *text && !text[strspn(text, characters)];
}

/* Takes HOST, HOST:PORT, IPV6, [IPV6] or [IPV6]:PORT, and overwrites parts of text. */
static bool parse_address(char *text, address *result) {
    char *host = text;
    char *rest = strchr(text, ':');
    if (*text == '[') {
        host++;
        rest = strchr(text, ']');
        if (!rest || (rest[1] && rest[1] != ':')) {
            return false;
        }
        *rest++ = 0;
    } else if (rest != strrchr(text, ':')) {
        rest = NULL;
    }
    const char *port = DEFAULT_PORT;
    if (rest && *rest) {
        *rest = 0;
        port = rest + 1;
    }
    long number = strtol(port, NULL, 10);
    if (!consists_of(host, ALPHANUMERIC ".-_:%") || strlen(host) >= sizeof result->host ||
        !consists_of(port, DIGITS) || number < 1 || number > UINT16_MAX) {
        return false;
    }
    memcpy(result->host, host, strlen(host) + 1);
    snprintf(result->port, sizeof result->port, "%u", (uint16_t)number);
    snprintf(result->authority, sizeof result->authority, strchr(host, ':') ? "[%s]:%s" : "%s:%s",
             result->host, result->port);
    return true;
}

static bool parse_addresses(settings *config, const char *list, mvd_message *reason) {
    for (bool more = true; more; config->address_count++) {
        list += strspn(list, " ");
        size_t extent = strcspn(list, ",");
        int length = (int)extent;
        while (length && list[length - 1] == ' ') {
            length--;
        }
        if (config->address_count == ADDRESS_LIMIT) {
            message_set(reason, "there are more than %d addresses", ADDRESS_LIMIT);
            return false;
        }
        char text[2 * sizeof config->addresses->authority];
        snprintf(text, sizeof text, "%.*s", length, list);
        if (!parse_address(text, &config->addresses[config->address_count])) {
            message_set(reason, "the address \"%.*s\" is not HOST or HOST:PORT", length, list);
            return false;
        }
        more = list[extent] == ',';
        list += extent + more;
    }
    return true;
}

static bool is_token(const char *text) {
    return consists_of(text, ALPHANUMERIC "-._~+/=") && strlen(text) <= TOKEN_LIMIT;
}

static const char *find_fault(const settings *config, const mvd_options *options) {
    if (!*config->server_id || !text_is_utf8(config->server_id)) {
        return "the server id is empty or is not UTF-8";
    }
    if (options->buffer_size < MIB || options->buffer_size > 1024 * MIB) {
        return "the buffer size is not 1 to 1024 MiB";
    }
    if (*config->token && *config->token_file) {
        return "there is both a token and a token file";
    }
    if (*config->token && !is_token(config->token)) {
        return "the token has characters that no token has, or is too long";
    }
    if (config->tls && !tls_available()) {
        return "TLS is asked for, but the library was built with TLS=0";
    }
    if (strlen(config->spill_dir) > OS_PATH_SIZE / 2) {
        return "the spill folder's path is too long";
    }
    if (*config->spill_dir && !config->spill_limit) {
        return "there is a spill folder, but the spill limit is 0";
    }
    return NULL;
}

mvd_result settings_load(settings *config, const mvd_options *options, mvd_message *reason) {
    config->server_id = text_copy(options->server_id);
    config->token = text_copy(options->token);
    config->token_file = text_copy(options->token_file);
    config->ca_file = text_copy(options->ca_file);
    config->spill_dir = text_copy(options->spill_dir);
    if (!config->server_id || !config->token || !config->token_file || !config->ca_file ||
        !config->spill_dir) {
        message_set(reason, "out of memory");
        return MVD_NO_MEMORY;
    }
    config->tls = options->tls || *config->ca_file;
    config->spill_limit = options->spill_limit;
    const char *fault = find_fault(config, options);
    if (fault) {
        message_set(reason, "%s", fault);
        return MVD_INVALID;
    }
    const char *list = options->address ? options->address : "";
    return parse_addresses(config, list, reason) ? MVD_OK : MVD_INVALID;
}

void settings_free(settings *config) {
    free(config->server_id);
    free(config->token);
    free(config->token_file);
    free(config->ca_file);
    free(config->spill_dir);
}

bool settings_token(const settings *config, char token[TOKEN_LIMIT + 1], mvd_message *reason) {
    if (!*config->token_file) {
        snprintf(token, TOKEN_LIMIT + 1, "%s", config->token);
        return true;
    }
    const char *blanks = " \t\r\n";
    char content[2 * TOKEN_LIMIT] = {0};
    int length = os_read_file(config->token_file, content, sizeof content - 1);
    if (length < 0) {
        message_set(reason, "cannot read the token file %s: %s", config->token_file,
                    os_error(length));
        return false;
    }
    if (memchr(content, 0, (size_t)length)) {
        message_set(reason, "the token file %s is in UTF-16 or is not text: save it as UTF-8",
                    config->token_file);
        return false;
    }
    while (length && strchr(blanks, content[length - 1])) {
        content[--length] = 0;
    }
    const char *start = content + text_mark_length(content);
    start += strspn(start, blanks);
    if (!is_token(start)) {
        message_set(reason, "the token file %s does not hold one token and nothing else",
                    config->token_file);
        return false;
    }
    memcpy(token, start, strlen(start) + 1);
    return true;
}
