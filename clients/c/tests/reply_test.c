#include "check.h"

static struct {
    size_t replies;
    size_t notices;
    uint64_t durable;
    uint64_t received;
    bool named;
} seen;

static void note(void *context, reply *answer) {
    (void)context;
    seen.replies++;
    seen.durable += answer->durable;
    seen.received += answer->received;
    seen.named |= same_bytes(answer->match_id, BYTES("final"));
    for (span notice; reply_next_notice(answer, &notice);) {
        seen.notices += same_bytes(notice, BYTES("hi"));
    }
}

static const char *feed(span bytes, size_t piece) {
    buffer partial = {0};
    const char *fault = NULL;
    memset(&seen, 0, sizeof seen);
    for (size_t at = 0; at < bytes.size && !fault; at += piece) {
        size_t size = bytes.size - at < piece ? bytes.size - at : piece;
        fault = reply_feed(&partial, (span){bytes.data + at, size}, note, NULL);
    }
    buffer_free(&partial);
    return fault;
}

TEST(replies_are_put_together_from_pieces_of_any_size) {
    /* An empty reply, a full one, and one with fields that a later service might add. */
    span stream = BYTES("\0\0\0\0\0"
                        "\0\0\0\0\x14\x08\xAC\2\x10\5\x1A\5final\x22\2hi\x22\2hi"
                        "\0\0\0\0\x13\x2Dwxyz\x31stuvwxyz\x82\1\0\x08\1");
    for (size_t piece = 1; piece <= stream.size; piece++) {
        CHECK(!feed(stream, piece) && seen.replies == 3 && seen.notices == 2 && seen.named);
        CHECK(seen.durable == 301 && seen.received == 5);
    }
}

TEST(bad_replies_are_refused_whole) {
    span bad[] = {
        BYTES("\1\0\0\0\0"),
        BYTES("\0\xFF\xFF\xFF\xFF"),
        BYTES("\0\0\0\0\3\x08\1\x10"),
        BYTES("\0\0\0\0\2\x1A\1"),
        BYTES("\0\0\0\0\1\x0B"),
        BYTES("\0\0\0\0\x0C\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\1"),
    };
    for (size_t i = 0; i < COUNT(bad); i++) {
        CHECK(feed(bad[i], 64) && !seen.replies);
    }
}

TEST(status_is_decoded_and_made_safe_for_a_console) {
    mvd_message text;
    reply_status_text(BYTES("%E6%b1%BA 100%25%0A%00%1B[2J %zz %4"), &text);
    CHECK(!strcmp(text.text, "\xE6\xB1\xBA 100%   [2J %zz %4"));
    CHECK(reply_status(BYTES("0")) == GRPC_OK && reply_status(BYTES("16")) == GRPC_UNAUTHENTICATED);
    span bad[] = {BYTES(""), BYTES("17"), BYTES("-1"), BYTES("a"), BYTES("99999999999999999999")};
    for (size_t i = 0; i < COUNT(bad); i++) {
        CHECK(reply_status(bad[i]) == GRPC_UNKNOWN);
    }
}
