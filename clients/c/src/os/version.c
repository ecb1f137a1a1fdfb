#include "mvd.h"

/* The Makefile defines this for a release. */
#ifndef MVD_VERSION
#define MVD_VERSION "devel"
#endif

const char *mvd_version(void) {
    return MVD_VERSION;
}
