#include "client/state.h"

mvd_result client_fail(mvd_client *client, mvd_result result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    message_set_list(&client->error, format, arguments);
    va_end(arguments);
    return result;
}

mvd_result client_health(mvd_client *client) {
    if (!LOAD(&client->worker.failed)) {
        return MVD_OK;
    }
    mvd_status status;
    board_get_status(&client->board, &status);
    return client_fail(client, MVD_FAILED, "%s", status.error.text);
}

const char *mvd_error(const mvd_client *client) {
    return client->error.text;
}
