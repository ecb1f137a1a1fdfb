#include "check.h"
#include "os/tls.h"

static settings config;
static mvd_message reason;

static mvd_options usual(void) {
    mvd_options options = mvd_default_options();
    options.server_id = "arena";
    return options;
}

static bool loads(mvd_options options) {
    settings_free(&config);
    memset(&config, 0, sizeof config);
    *reason.text = 0;
    return settings_load(&config, &options, &reason) == MVD_OK;
}

TEST(addresses_are_parsed) {
    const char *expected[] = {"a.example:7960", "b_2:1", "[::1]:7960", "[::1]:7960", "[::1]:65535"};
    mvd_options options = usual();
    options.address = "a.example, b_2:1 ,::1,[::1],[::1]:65535";
    CHECK(loads(options) && config.address_count == COUNT(expected));
    for (size_t i = 0; i < COUNT(expected); i++) {
        CHECK(!strcmp(config.addresses[i].authority, expected[i]));
    }
    const char *bad[] = {NULL,   "",    "a,",   ":1",     "a:",         "a:0",    "a:65536",
                         "a:-1", "a b", "[::1", "[::1]1", "http://a:1", "a\r\n:1"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        options.address = bad[i];
        CHECK(!loads(options) && strstr(reason.text, "is not HOST or HOST:PORT"));
    }
    options.address = "a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a";
    CHECK(!loads(options) && strstr(reason.text, "more than 16"));
}

TEST(server_id_must_be_utf8) {
    char longest[300] = {0};
    const char *bad[] = {NULL, "", "\xFF", "\xC0\xAF", "\xED\xA0\x80", "\xE6\xB1", "\x80", longest};
    mvd_options options = usual();
    options.server_id = memset(longest, 'x', 128);
    CHECK(loads(options));
    options.server_id = "\xE6\xB1\xBA \xF0\x9F\x8F\x86 ^1a/b";
    CHECK(loads(options));
    longest[128] = '\xE9';
    for (size_t i = 0; i < COUNT(bad); i++) {
        options.server_id = bad[i];
        CHECK(!loads(options) && strstr(reason.text, "server id"));
    }
}

TEST(wrong_options_are_named) {
    mvd_options options = usual();
    options.buffer_size = MIB - 1;
    CHECK(!loads(options) && strstr(reason.text, "buffer size"));
    options = usual();
    options.token = "abc\r\nx-evil: 1";
    CHECK(!loads(options) && strstr(reason.text, "token") && !strstr(reason.text, "abc"));
    options = usual();
    options.ca_file = "ca.pem";
    CHECK(tls_available() ? loads(options) && config.tls
                          : !loads(options) && strstr(reason.text, "TLS=0"));
}

TEST(token_file_is_read_afresh_and_holds_one_token) {
    char token[TOKEN_LIMIT + 1];
    mvd_options options = usual();
    options.token_file = test_path("token");
    CHECK(loads(options));
    CHECK(!settings_token(&config, token, &reason) && strstr(reason.text, "No such file"));
    write_file(config.token_file, BYTES(" mvd_abc-1\r\n"));
    CHECK(settings_token(&config, token, &reason) && !strcmp(token, "mvd_abc-1"));
    write_file(config.token_file, BYTES("seta rconpassword secret\n"));
    CHECK(!settings_token(&config, token, &reason) && !strstr(reason.text, "secret"));
    write_file(config.token_file, BYTES("\n"));
    CHECK(!settings_token(&config, token, &reason));
}

TEST(token_file_may_have_a_byte_order_mark_and_utf_16_is_named) {
    char token[TOKEN_LIMIT + 1];
    mvd_options options = usual();
    options.token_file = test_path("token");
    CHECK(loads(options));
    write_file(config.token_file, BYTES("\xEF\xBB\xBFmvd_1\r\n"));
    CHECK(settings_token(&config, token, &reason) && !strcmp(token, "mvd_1"));
    const span wide[] = {BYTES("\xFF\xFEm\0v\0"), BYTES("\xFE\xFF\0m\0v"), BYTES("m\0v\0")};
    for (size_t i = 0; i < COUNT(wide); i++) {
        write_file(config.token_file, wide[i]);
        CHECK(!settings_token(&config, token, &reason) && strstr(reason.text, "UTF-16"));
    }
}

TEST(route_visits_every_address_in_turn) {
    mvd_options options = usual();
    options.address = "127.0.0.1:1,localhost:2,[::1]:3";
    CHECK(loads(options));
    static route self;
    self = (route){.config = &config};
    for (int round = 0; round < 2; round++) {
        unsigned ports = 0;
        do {
            os_endpoint endpoint;
            route_result found;
            EVENTUALLY((found = route_endpoint(&self, &endpoint, &reason)) != ROUTE_WAIT);
            CHECK(found == ROUTE_FOUND);
            ports |= 1U << (endpoint.address[0] >> 24); /* the low byte of the port */
        } while (!route_advance(&self));
        CHECK(ports == (2 | 4 | 8));
    }
    route_free(&self);
}
