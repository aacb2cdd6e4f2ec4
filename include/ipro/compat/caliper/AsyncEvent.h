/* SPDX-License-Identifier: MIT */
/* An event that may end on another thread. It is no region: its seconds go to a counter of the region where it ends. */
#ifndef IPRO_CALIPER_ASYNC_EVENT_H
#define IPRO_CALIPER_ASYNC_EVENT_H

#include "Annotation.h"

#include <chrono>
#include <ipro/ipro.h>

namespace cali
{

class TimedAsyncEvent
{
  public:
    IPRO_CALI_INLINE_ static TimedAsyncEvent begin(const char *name)
    {
        TimedAsyncEvent event;
        event.counter_ = std::string(name) + " seconds";
        event.began_ = std::chrono::steady_clock::now();
        return event;
    }

    IPRO_CALI_INLINE_ void end()
    {
        if (!counter_.empty())
            ipro_count(counter_.c_str(),
                       std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count());
    }

  private:
    std::string counter_;
    std::chrono::steady_clock::time_point began_;
};

} // namespace cali

#endif
