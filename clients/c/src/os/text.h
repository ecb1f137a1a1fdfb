/* Messages for people, and strings. */
#ifndef MVD_TEXT_H
#define MVD_TEXT_H

#include <stdarg.h>

#include "mvd.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Formats a line, cuts it to fit and blanks its control characters. Ignores a NULL message. */
void message_set(mvd_message *message, const char *format, ...) PRINTF_LIKE(2);
void message_set_list(mvd_message *message, const char *format, va_list arguments);

/* A protobuf string must pass this, or the service cannot decode the message that holds it and
 * cannot say what is wrong. Every other rule for an id or a label is the service's to check. */
bool text_is_utf8(const char *text);

/* Returns the length of the byte order mark with which Notepad may begin a file in UTF-8, or 0. */
size_t text_mark_length(const char *text);

bool text_ends_with(const char *text, const char *ending);
/* Compares as engines compare names: without regard to the case of ASCII letters. */
bool text_equals_any_case(const char *a, const char *b);

/* Returns a copy, which the caller frees, or NULL if memory ran out. The copy of NULL is empty. */
char *text_copy(const char *text);

#endif
