/* SPDX-License-Identifier: MIT */
/* libotf2, loaded when a trace is written, so that no other command pays for it or needs it. */
#ifndef IPRO_FORMATS_OTF2_LIBRARY_H
#define IPRO_FORMATS_OTF2_LIBRARY_H

#include "base/error.h"

#include <otf2/otf2.h>

// clang-format off
#define IPRO_OTF2_FUNCTIONS(EACH) \
    EACH(Error_RegisterCallback) EACH(Error_GetDescription) \
    EACH(Archive_Open) EACH(Archive_Close) EACH(Archive_SetFlushCallbacks) EACH(Archive_SetSerialCollectiveCallbacks) \
    EACH(Archive_SetCreator) EACH(Archive_SetDescription) \
    EACH(Archive_OpenEvtFiles) EACH(Archive_CloseEvtFiles) EACH(Archive_GetEvtWriter) EACH(Archive_CloseEvtWriter) \
    EACH(Archive_OpenDefFiles) EACH(Archive_CloseDefFiles) EACH(Archive_GetDefWriter) EACH(Archive_CloseDefWriter) \
    EACH(Archive_GetGlobalDefWriter) \
    EACH(AttributeList_New) EACH(AttributeList_Delete) EACH(AttributeList_AddUint64) \
    EACH(EvtWriter_Enter) EACH(EvtWriter_Leave) EACH(EvtWriter_MpiSend) EACH(EvtWriter_MpiRecv) \
    EACH(EvtWriter_MpiCollectiveBegin) EACH(EvtWriter_MpiCollectiveEnd) EACH(EvtWriter_GetNumberOfEvents) \
    EACH(GlobalDefWriter_WriteClockProperties) EACH(GlobalDefWriter_WriteString) EACH(GlobalDefWriter_WriteAttribute) \
    EACH(GlobalDefWriter_WriteRegion) EACH(GlobalDefWriter_WriteSystemTreeNode) \
    EACH(GlobalDefWriter_WriteLocationGroup) EACH(GlobalDefWriter_WriteLocation) EACH(GlobalDefWriter_WriteGroup) \
    EACH(GlobalDefWriter_WriteComm)
// clang-format on

struct ipro_otf2 {
#define IPRO_OTF2_MEMBER(name) __typeof__(OTF2_##name) *(name);
    IPRO_OTF2_FUNCTIONS(IPRO_OTF2_MEMBER)
};

/* IPRO_OTF2_SONAME is the library that the headers belong to, and IPRO_OTF2_FOLDER where it was found. */
int ipro_otf2_load(struct ipro_otf2 *otf2, struct ipro_error *error);

#endif
