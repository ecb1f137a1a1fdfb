/* Quake3e hides the paths of its folders from a QVM, but shows them to a library such as the tap.
 * This hides them again. */
#ifndef MVD_PRIVATE_H
#define MVD_PRIVATE_H

#include "engine.h"

/* Asks the engine for the handles of the private cvars. */
void private_cvars_find(void);

/* Takes a call that registers, updates or reads a cvar. If the cvar is private, this answers as
 * Quake3e does and returns true. */
bool private_cvar_withhold(uint32_t number, const intptr_t arguments[SYSCALL_ARGUMENTS]);

#endif
