#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_control(uint32_t c) {
    return c < 0x20 || c == 0x7F;
}

void message_set(mvd_message *message, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    message_set_list(message, format, arguments);
    va_end(arguments);
}

void message_set_list(mvd_message *message, const char *format, va_list arguments) {
    if (!message) {
        return;
    }
    vsnprintf(message->text, sizeof message->text, format, arguments);
    for (char *c = message->text; *c; c++) {
        if (is_control((uint8_t)*c)) {
            *c = ' ';
        }
    }
}

/* Returns the character at *text and moves past it, or returns 0 if it is malformed. */
static uint32_t next_character(const uint8_t **text) {
    static const uint32_t shortest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t c = *(*text)++;
    if (c < 0x80) {
        return c;
    }
    if (c < 0xC0 || c >= 0xF8) {
        return 0;
    }
    int following = 1 + (c >= 0xE0) + (c >= 0xF0);
    c &= 0x3FU >> following;
    for (int i = 0; i < following; i++) {
        if ((**text & 0xC0) != 0x80) {
            return 0;
        }
        c = c << 6 | (*(*text)++ & 0x3FU);
    }
    bool surrogate = c >= 0xD800 && c <= 0xDFFF;
    return c < shortest[following] || c > 0x10FFFF || surrogate ? 0 : c;
}

bool text_is_printable(const char *text, size_t least, size_t most) {
    size_t count = 0;
    for (const uint8_t *at = (const uint8_t *)text; at && *at; count++) {
        uint32_t c = next_character(&at);
        if (is_control(c) || (c >= 0x80 && c < 0xA0)) {
            return false;
        }
    }
    return count >= least && count <= most;
}

bool text_is_id(const char *text) {
    return text_is_printable(text, 1, 128) && strcmp(text, ".") != 0 && strcmp(text, "..") != 0;
}

char *text_copy(const char *text) {
    size_t length = text ? strlen(text) : 0;
    char *copy = calloc(length + 1, 1);
    return copy && length ? memcpy(copy, text, length + 1) : copy;
}
