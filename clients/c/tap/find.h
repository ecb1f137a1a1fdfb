/* Finds the real game, and loads it. It takes the first of these:
 *
 *   1. the library or the QVM that sv_mvdgame names;
 *   2. a native library in the mod's folder;
 *   3. vm/qagame.qvm, wherever the engine finds it;
 *   4. a native library in a base game's folder. */
#ifndef MVD_FIND_H
#define MVD_FIND_H

#include "mvd.h"
#include "os/file.h"

typedef enum game_kind {
    NO_GAME,
    NATIVE_GAME,
    QVM_GAME
} game_kind;

typedef struct found_game {
    game_kind kind;
    char path[OS_PATH_SIZE];
    size_t size; /* of a QVM */
} found_game;

/* No native game may be loaded. If the kind is NO_GAME afterwards, reason says why. */
void find_game(found_game *game, mvd_message *reason);

#endif
