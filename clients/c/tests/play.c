/* Plays the raw capture on standard input through the library. The Go tests run it, and
 * internal/testbed/cclient describes its NAME=VALUE arguments and its exit statuses. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "os/system.h"
#include "q3raw.h"

enum {
    EXIT_SPILLED = 3,
    EXIT_UNDELIVERED = 4
};

static char **arguments;
static mvd_client *client;

static const char *argument(const char *name) {
    size_t length = strlen(name);
    for (char **item = arguments; *item; item++) {
        if (!strncmp(*item, name, length) && (*item)[length] == '=') {
            return *item + length + 1;
        }
    }
    return "";
}

static double number(const char *name, double otherwise) {
    double value = strtod(argument(name), NULL);
    return value != 0 ? value : otherwise;
}

static void print_notices(void) {
    for (mvd_message notice; mvd_next_notice(client, &notice);) {
        fprintf(stderr, "%s\n", notice.text);
    }
}

static void must(mvd_result result) {
    if (result != MVD_OK) {
        fprintf(stderr, "%s\n", mvd_error(client));
        mvd_close(client, 0, NULL);
        exit(1);
    }
}

static void on_configstring(int index, const char *value, size_t length) {
    must(mvd_configstring(client, index, value, length));
}

static void on_command(int target, const char *text, size_t length) {
    must(mvd_command(client, target, text, length));
}

static void open_client(void) {
    mvd_options options = mvd_default_options();
    options.address = argument("address");
    options.server_id = argument("server");
    options.token = argument("token");
    options.token_file = argument("token-file");
    options.tls = !strcmp(argument("tls"), "true");
    options.ca_file = argument("ca");
    options.buffer_size = (size_t)number("buffer", (double)options.buffer_size);
    options.spill_dir = argument("spill");
    options.spill_limit = (uint64_t)number("spill-limit", (double)options.spill_limit);
    mvd_message reason;
    if (mvd_open(&options, &client, &reason) != MVD_OK) {
        fprintf(stderr, "%s\n", reason.text);
        exit(1);
    }
}

static void write_frame(const mvd_frame *frame, bool may_drop) {
    print_notices();
    while (!may_drop && mvd_wait_for_room(client, 50) == MVD_FULL) {
        print_notices();
    }
    mvd_result result = mvd_write_frame(client, frame);
    must(may_drop && result == MVD_FULL ? MVD_OK : result);
}

static void play(void) {
    static q3raw capture;
    const char *match = argument("match");
    bool may_drop = !strcmp(argument("drop"), "true");
    double speed = number("speed", 0);
    q3raw_open(&capture, stdin, (q3raw_handler){on_configstring, on_command});
    must(mvd_begin_map(client, capture.map, capture.fps, capture.max_clients));
    if (*match) {
        must(mvd_start(client, MVD_START_EXACT, match, NULL, 0));
    }
    int64_t began = os_now();
    int frames = 0;
    for (int limit = (int)number("frames", INT32_MAX); frames < limit && q3raw_next(&capture);) {
        int64_t due = speed > 0 ? began + (int64_t)(frames * 1e6 / capture.fps / speed) : 0;
        if (due - os_now() > MILLISECOND) {
            os_sleep(due - os_now());
        }
        write_frame(&capture.frame, may_drop);
        frames++;
    }
    if (*match) {
        must(mvd_stop(client));
    }
    mvd_status status;
    mvd_get_status(client, &status);
    fprintf(stderr, "played %d frames, lost %" PRIu64 "\n", frames, status.lost_frames);
    if (!strcmp(argument("flush"), "true")) {
        bool delivered = mvd_flush(client, MVD_FOREVER) == MVD_OK;
        fprintf(stderr, "flushed: %s\n", delivered ? "delivered" : mvd_error(client));
    }
}

/* Shows the notices that come while the backlog drains, which mvd_close would not. */
static int drain(int timeout_ms) {
    int64_t began = os_now();
    for (;; os_sleep(5 * MILLISECOND)) {
        mvd_status status;
        mvd_get_status(client, &status);
        print_notices();
        int left = timeout_ms - (int)((os_now() - began) / MILLISECOND);
        if (status.failed || (status.connected && !status.earlier_runs) || left <= 0) {
            return left > 0 ? left : 0;
        }
    }
}

int main(int argc, char **argv) {
    (void)argc;
    arguments = argv + 1;
    open_client();
    if (ungetc(getchar(), stdin) != EOF) {
        play();
    }
    mvd_message reason;
    mvd_result result = mvd_close(client, drain((int)number("close-ms", INT32_MAX)), &reason);
    if (result == MVD_OK) {
        return 0;
    }
    fprintf(stderr, "%s\n", reason.text);
    if (result == MVD_SPILLED) {
        return EXIT_SPILLED;
    }
    return result == MVD_TIMEOUT ? EXIT_UNDELIVERED : 1;
}
