/* The calls that an engine makes to record with mvd. docs/engines.md says where each one goes.
 * Include this after server.h. */
#ifndef SV_MVD_H
#define SV_MVD_H

void SV_MVD_Init(void);
void SV_MVD_Shutdown(void);
void SV_MVD_LoadLevel(qboolean restart);
void SV_MVD_WriteFrame(void);
void SV_MVD_CaptureConfigstring(int index, const char *value);
void SV_MVD_CaptureCommand(const client_t *client, const char *text);

/* What sv_mvdrecord and sv_mvdstop do, for an engine that starts matches by itself. */
void SV_MVD_StartRecord(const char *name);
void SV_MVD_StopRecord(void);

#endif
