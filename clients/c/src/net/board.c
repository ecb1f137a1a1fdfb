#include "net/board.h"

void board_set_status(board *shared, const mvd_status *status) {
    os_lock(shared->mutex);
    shared->status = *status;
    os_unlock(shared->mutex);
}

void board_get_status(board *shared, mvd_status *status) {
    os_lock(shared->mutex);
    *status = shared->status;
    os_unlock(shared->mutex);
}

static void drop_oldest(board *shared) {
    shared->oldest = (shared->oldest + 1) % NOTICE_LIMIT;
    SUBTRACT(&shared->count, 1);
}

void board_post(board *shared, const char *format, ...) {
    mvd_message line;
    va_list arguments;
    va_start(arguments, format);
    message_set_list(&line, format, arguments);
    va_end(arguments);

    os_lock(shared->mutex);
    if (shared->count == NOTICE_LIMIT) {
        drop_oldest(shared);
    }
    shared->notices[(shared->oldest + shared->count) % NOTICE_LIMIT] = line;
    ADD(&shared->count, 1);
    os_unlock(shared->mutex);
}

bool board_take(board *shared, mvd_message *notice) {
    if (!LOAD(&shared->count)) {
        return false;
    }
    os_lock(shared->mutex);
    *notice = shared->notices[shared->oldest];
    drop_oldest(shared);
    os_unlock(shared->mutex);
    return true;
}
