/* Passes a QVM's system calls on to the engine.
 *
 * An engine trusts a native library, which is what the tap is to it, and checks none of its
 * pointers. So every address is turned into a pointer into the QVM's own memory here, and a call
 * whose length would reach past that memory makes the QVM fault. */
#ifndef MVD_SANDBOX_H
#define MVD_SANDBOX_H

#include "engine.h"
#include "qvm/machine.h"

/* Call this after each qvm_start. It gives the machine the engine's dialect, and sends its calls
 * to forward. */
void sandbox_reset(qvm_machine *machine, syscall_forwarder forward);

#endif
