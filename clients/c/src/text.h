/* Text for people, and the checks on text that the service would refuse. */
#ifndef MVD_TEXT_H
#define MVD_TEXT_H

#include <stdarg.h>

#include "mvd.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Formats a line, cuts it to fit and blanks its control characters. Ignores a NULL message. */
void message_set(mvd_message *message, const char *format, ...) PRINTF_LIKE(2);
void message_set_list(mvd_message *message, const char *format, va_list arguments);

/* Reports whether text is UTF-8 without control characters, of least to most characters. */
bool text_is_printable(const char *text, size_t least, size_t most);

#define ID_RULE "1 to 128 characters of printable UTF-8, and not . or .."
bool text_is_id(const char *text);

/* Returns a copy for free, in which NULL has become empty, or NULL if memory ran out. */
char *text_copy(const char *text);

#endif
