#include "engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CVAR_INIT = 0x10,
    USUAL_CONFIGSTRING_SIZE = 1024,
    FS_READ = 0
};

static syscall_function entry;

void engine_attach(syscall_function engine) {
    entry = engine;
}

intptr_t engine_call(intptr_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]) {
    const intptr_t *a = arguments;
    return entry(number, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
                 a[12], a[13], a[14]);
}

static void print(const char *line) {
    if (entry) {
        entry(G_PRINT, line);
    }
}

static void register_cvar(const char *name, const char *initial, bool fixed) {
    if (entry) {
        entry(G_CVAR_REGISTER, NULL, name, initial, (intptr_t)(fixed ? CVAR_INIT : 0));
    }
    if (entry && fixed) {
        entry(G_CVAR_SET, name, initial);
    }
}

static void get_cvar(const char *name, char *value, int size) {
    *value = 0;
    if (entry) {
        entry(G_CVAR_VARIABLE_STRING_BUFFER, name, value, (intptr_t)size);
    }
}

/* The engine pads a string to the size that it is given, so this asks for a usual size first. */
static void get_configstring(int index, char *value, int size) {
    int usual = size < USUAL_CONFIGSTRING_SIZE ? size : USUAL_CONFIGSTRING_SIZE;
    entry(G_GET_CONFIGSTRING, (intptr_t)index, value, (intptr_t)usual);
    if (strlen(value) + 1 == (size_t)usual) {
        entry(G_GET_CONFIGSTRING, (intptr_t)index, value, (intptr_t)size);
    }
}

const mvd_engine engine_services = {print, register_cvar, get_cvar, get_configstring};

static void send_message(intptr_t number, const char *ending, const char *format, va_list values) {
    mvd_message message;
    char line[sizeof message.text + sizeof "mvd: \n"];
    message_set_list(&message, format, values);
    snprintf(line, sizeof line, "mvd: %s%s", message.text, ending);
    if (entry) {
        entry(number, line);
    }
}

void engine_print(const char *format, ...) {
    va_list values;
    va_start(values, format);
    send_message(G_PRINT, "\n", format, values);
    va_end(values);
}

void engine_end_map(const char *format, ...) {
    va_list values;
    va_start(values, format);
    send_message(G_ERROR, "", format, values);
    va_end(values);
}

void engine_command_word(int index, char *word, int size) {
    entry(G_ARGV, (intptr_t)index, word, (intptr_t)size);
}

void engine_run_next(const char *line) {
    entry(G_SEND_CONSOLE_COMMAND, (intptr_t)EXEC_INSERT, line);
}

int64_t engine_read_file(const char *name, size_t limit, uint8_t **content) {
    int handle = 0;
    int size = (int)entry(G_FS_FOPEN_FILE, name, &handle, (intptr_t)FS_READ);
    *content = NULL;
    if (handle <= 0) {
        return -1;
    }
    /* Some engines do not say how much they read, so what they leave out stays zero. */
    if (size >= 0 && (size_t)size <= limit) {
        *content = calloc((size_t)size + 1, 1);
    }
    if (*content) {
        entry(G_FS_READ, *content, (intptr_t)size, (intptr_t)handle);
    }
    entry(G_FS_FCLOSE_FILE, (intptr_t)handle);
    return size;
}
