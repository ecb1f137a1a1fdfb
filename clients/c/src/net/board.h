/* Where the background thread leaves its status and its lines for the console. The lock is held
 * only to copy. */
#ifndef MVD_BOARD_H
#define MVD_BOARD_H

#include "os/text.h"
#include "os/thread.h"

#define NOTICE_LIMIT 16

typedef struct board {
    os_mutex *mutex;
    mvd_status status;
    mvd_message notices[NOTICE_LIMIT];
    size_t oldest;
    size_t count; /* also read without the lock */
} board;

void board_set_status(board *shared, const mvd_status *status);
void board_get_status(board *shared, mvd_status *status);

/* Leaves a line for the console. If the board is full, its oldest line is dropped. */
void board_post(board *shared, const char *format, ...) PRINTF_LIKE(2);
bool board_take(board *shared, mvd_message *notice);

#endif
