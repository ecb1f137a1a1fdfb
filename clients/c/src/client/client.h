/* What the game layer asks of a client, besides the functions in mvd.h. */
#ifndef MVD_CLIENT_H
#define MVD_CLIENT_H

#include "log/pb.h"
#include "mvd.h"

/* Reports whether the log has failed for good. If so, mvd_error says why. */
bool client_has_failed(mvd_client *client);
/* Reports whether the background thread has ended, so that mvd_close will not wait for it. */
bool client_has_ended(const mvd_client *client);
/* Reports whether the buffer has room for the largest frame. */
bool client_has_room(const mvd_client *client);

const char *client_server_id(const mvd_client *client);
/* Returns a configstring's current value, which lasts until it is set again. */
span client_configstring(const mvd_client *client, int index);

#endif
