/* The folders in which an engine keeps games. A mod, and whoever has rcon, can read and write files
 * in them. */
#ifndef MVD_FOLDERS_H
#define MVD_FOLDERS_H

#include "mvd.h"

#define ROOT_SIZE 1024

/* Gives each folder that holds mods' folders, in the order in which engines search them. Begin with
 * *next at 0. Returns false after the last. */
bool folders_next_root(const mvd_engine *engine, size_t *next, char root[ROOT_SIZE]);

/* Reports whether a file exists, and lies anywhere below one of those folders. */
bool folders_contain(const mvd_engine *engine, const char *path);

#endif
