#include "game/fixed.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "game/folders.h"
#include "os/file.h"

#define FIXED_FILE_SUFFIX ".fixed"
#define PATH_SIZE (OS_PATH_SIZE + sizeof FIXED_FILE_SUFFIX)
#define ALL_CVARS ((1U << CVAR_COUNT) - 1)

static void remember(mvd_game *game, size_t which, const char *value) {
    strncpy(game->latest.values[which], value, CVAR_SIZE - 1); /* which pads it, for memcmp */
}

static bool fix_by_line(mvd_game *game, const char *line) {
    for (size_t i = 0; i < CVAR_COUNT; i++) {
        size_t length = strlen(cvars_name(i));
        if (i != CVAR_TOKEN_FILE && !strncmp(line, cvars_name(i), length) && line[length] == '=') {
            /* Only a cvar that someone has set is reported as overruled. */
            if (!strcmp(game->latest.values[i], cvars_default(i))) {
                game->engine.register_cvar(cvars_name(i), line + length + 1, true);
            }
            remember(game, i, line + length + 1);
            game->fixed |= 1U << i;
            return true;
        }
    }
    return false;
}

/* The file lies beside the token itself, where every path to the token leads. One beside a link to
 * the token counts only if that is missing. */
static void find_fixed_file(const mvd_game *game, const char *token_file, char path[PATH_SIZE]) {
    char token[OS_PATH_SIZE];
    char beside_link[PATH_SIZE];
    os_follow_links(token_file, token);
    snprintf(path, PATH_SIZE, "%s" FIXED_FILE_SUFFIX, token);
    snprintf(beside_link, PATH_SIZE, "%s" FIXED_FILE_SUFFIX, token_file);
    if (!os_file_exists(path) && os_file_exists(beside_link)) {
        game_print(game, "the token's file is a link, so move %s to %s", beside_link, path);
        memcpy(path, beside_link, PATH_SIZE);
    }
}

/* A file that cannot be understood turns recording off, since the token might go astray. */
static void read_fixed_file(mvd_game *game, const char *token_file) {
    char path[PATH_SIZE];
    char content[CVAR_COUNT * (CVAR_SIZE + 32)] = "";
    find_fixed_file(game, token_file, path);
    int size = os_read_file(path, content, sizeof content - 1);
    if (size < 0 && size != -ENOENT) {
        message_set(&game->fixed_fault, "cannot read %s: %s", path, os_error(size));
    }
    int number = 1;
    char *line = content + text_mark_length(content);
    for (; line < content + size && !*game->fixed_fault.text; number++) {
        char *next = line + strcspn(line, "\n") + 1;
        line[strcspn(line, "\r\n")] = 0;
        if (*line && !fix_by_line(game, line)) {
            message_set(&game->fixed_fault,
                        "line %d of %s is not like sv_mvdaddr=HOST, in ASCII or UTF-8", number,
                        path);
        }
        line = next;
    }
}

static void decide_what_is_fixed(mvd_game *game) {
    char fix_all[16];
    game->engine.get_cvar("sv_mvdfixed", fix_all, sizeof fix_all);
    /* Anything but 0 counts, so that "yes" does not leave the settings open. */
    game->fixes_all = *fix_all && strcmp(fix_all, "0") != 0;
    game->fixed = game->fixes_all ? ALL_CVARS : 1U << CVAR_TOKEN_FILE;
    cvars_read(&game->engine, &game->latest);
    const char *token_file = game->latest.values[CVAR_TOKEN_FILE];
    if (!*token_file) {
        return;
    }
    read_fixed_file(game, token_file);
    if (folders_contain(&game->engine, token_file)) {
        game_print(game, "the mod and rcon can read %s; move it out of the game's folders",
                   token_file);
    }
}

void fixed_restore_cvars(mvd_game *game) {
    if (!game->fixed) {
        decide_what_is_fixed(game);
    }
    for (size_t i = 0; i < CVAR_COUNT; i++) {
        game->engine.register_cvar(cvars_name(i), game->latest.values[i], false);
    }
    game->engine.register_cvar("sv_mvdauto", game->wants_automatic ? "1" : "0", false);
    game->engine.register_cvar("sv_mvdfixed", game->fixes_all ? "1" : "0", true);
    fixed_read_cvars(game);
    for (size_t i = 0; i < CVAR_COUNT; i++) {
        if (game->fixed >> i & 1) {
            game->engine.register_cvar(cvars_name(i), game->latest.values[i], true);
        }
    }
}

void fixed_read_cvars(mvd_game *game) {
    cvars now;
    cvars_read(&game->engine, &now);
    for (size_t i = 0; i < CVAR_COUNT; i++) {
        const char *kept = game->latest.values[i];
        if (!(game->fixed >> i & 1)) {
            remember(game, i, now.values[i]);
        } else if (strcmp(now.values[i], kept) != 0) {
            if (!(game->fixed_reported >> i & 1)) {
                game_print(game, "%s is fixed, and stays \"%s\"", cvars_name(i), kept);
            }
            game->fixed_reported |= 1U << i;
            game->engine.register_cvar(cvars_name(i), kept, true);
        }
    }
    game->wants_automatic = cvars_number(&game->engine, "sv_mvdauto") != 0;
}
