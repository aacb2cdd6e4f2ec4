/* SPDX-License-Identifier: MIT */
/* Each kind of NVTX range, in a program that knows nothing of ipro. */
#include "burn.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <unistd.h>

static void *end_range(void *range)
{
    usleep(20000);
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

int main(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    CHECK(nvtxRangePushA("outer") == 0);
    for (int i = 0; i < 3; i++) {
        CHECK(nvtxRangePushW(L"wide é 日 😀") == 1);
        CHECK(nvtxRangePop() == 1);
    }
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    CHECK(nvtxDomainRangePushEx(domain, &event) == 0);
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = "with attributes";
    nvtxRangePushEx(&event);
    nvtxMarkA("no range");
    nvtxRangePop();
    CHECK(nvtxDomainRangePop(domain) == 0);

    nvtxRangeId_t first = nvtxRangeStartA("first"), second = nvtxRangeStartA("second");
    nvtxRangeEnd(first);
    nvtxRangeEnd(first);
    CHECK(nvtxRangePop() == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, end_range, &second) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(nvtxRangePop() < 0);

    event.message.ascii = "outlasting";
    nvtxRangePushA("short");
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePop();
    usleep(30000);
    CHECK(nvtxDomainRangePop(domain) == 0);
    return 0;
}
