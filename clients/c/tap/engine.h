/* The engine, as a game library sees it: the calls in both directions, by number. */
#ifndef MVD_ENGINE_H
#define MVD_ENGINE_H

#include "os/text.h"

/* Calls from the engine to the game. */
enum {
    GAME_INIT = 0,
    GAME_SHUTDOWN = 1,
    GAME_CLIENT_CONNECT = 2,
    GAME_CLIENT_BEGIN = 3,
    GAME_CLIENT_DISCONNECT = 5,
    GAME_RUN_FRAME = 8,
    GAME_CONSOLE_COMMAND = 9,
    GAME_BOT_FRAME = 10
};

/* A call to the game is its number and then this many arguments. */
#define GAME_ARGUMENTS 12

/* System calls, from the game to the engine. */
enum {
    G_PRINT = 0,
    G_ERROR = 1,
    G_CVAR_REGISTER = 3,
    G_CVAR_UPDATE = 4,
    G_CVAR_SET = 5,
    G_CVAR_VARIABLE_STRING_BUFFER = 7,
    G_ARGV = 9,
    G_FS_FOPEN_FILE = 10,
    G_FS_READ = 11,
    G_FS_FCLOSE_FILE = 13,
    G_SEND_CONSOLE_COMMAND = 14,
    G_LOCATE_GAME_DATA = 15,
    G_SEND_SERVER_COMMAND = 17,
    G_SET_CONFIGSTRING = 18,
    G_GET_CONFIGSTRING = 19,
    G_BOT_ALLOCATE_CLIENT = 34,
    G_BOT_FREE_CLIENT = 35,
    G_MEMSET = 100,
    G_MEMCPY = 101,
    G_STRNCPY = 102,
    G_BOT_NEXT_MESSAGE = 511,
    G_BOT_MATCH_VARIABLE = 519,
    G_BOT_REPLACE_SYNONYMS = 521,
    G_BOT_FILL_IN_MOVE_STATE = 557,
    G_GET_EXTENSION = 700
};

/* When G_SEND_CONSOLE_COMMAND runs its text. */
enum {
    EXEC_NOW = 0,
    EXEC_INSERT = 1 /* as soon as the running command or frame is over */
};

/* No engine reads more arguments than this. */
#define SYSCALL_ARGUMENTS 15

typedef intptr_t (*syscall_function)(intptr_t number, ...);
typedef intptr_t (*syscall_forwarder)(intptr_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]);

/* Sets the engine's entry point. With NULL, printing and cvars do nothing. */
void engine_attach(syscall_function engine);
intptr_t engine_call(intptr_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]);

/* Printing, cvars and configstrings, in the form that an mvd_game takes. */
extern const mvd_engine engine_services;

/* Prints one line, which begins with "mvd: ". */
void engine_print(const char *format, ...) PRINTF_LIKE(1);
/* Ends the map with a message. The engine calls GAME_SHUTDOWN, and then leaves by longjmp, so the
 * caller must hold nothing that needs freeing. */
void engine_end_map(const char *format, ...) PRINTF_LIKE(1);

void engine_command_word(int index, char *word, int size);
/* Has the console run a line as soon as the running command is over. */
void engine_run_next(const char *line);

/* Reads a file from the engine's folders and pk3 files, in the engine's order. Returns its size, or
 * a negative number if there is none. *content, which the caller frees, is NULL if the file has
 * more than limit bytes or memory ran out. */
int64_t engine_read_file(const char *name, size_t limit, uint8_t **content);

#endif
