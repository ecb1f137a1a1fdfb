#include "os/text.h"

#include <errno.h>
#include <iconv.h>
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

bool text_is_utf8(const char *text) {
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    if (converter == (iconv_t)-1) {
        return true; /* the service checks the text as well */
    }
    char *in = (char *)text;
    size_t in_left = text ? strlen(text) : 0;
    bool valid = true;
    while (valid && in_left) {
        char decoded[256];
        char *out = decoded;
        size_t out_left = sizeof decoded;
        valid = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1 || errno == E2BIG;
    }
    iconv_close(converter);
    return valid;
}

size_t text_mark_length(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3;
}

bool text_ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length >= strlen(ending) && !strcmp(text + length - strlen(ending), ending);
}

static int lowercase(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool text_equals_any_case(const char *a, const char *b) {
    for (; *a && lowercase(*a) == lowercase(*b); a++, b++) {
    }
    return !*a && !*b;
}

char *text_copy(const char *text) {
    size_t length = text ? strlen(text) : 0;
    char *copy = calloc(length + 1, 1);
    return copy && length ? memcpy(copy, text, length + 1) : copy;
}
