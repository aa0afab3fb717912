// A user's own LD_PRELOAD library, which counts launches and passes them on as such libraries do.

#include <dlfcn.h>

#include <cstdio>

namespace {

struct Count {
    ~Count()
    {
        if (launches > 0)
            std::printf("the user's library saw %d launches\n", launches);
    }
    int launches = 0;
} count;

} // namespace

extern "C" int cuGraphLaunch(void* exec, void* stream)
{
    ++count.launches;
    return reinterpret_cast<decltype(&cuGraphLaunch)>(::dlsym(RTLD_NEXT, "cuGraphLaunch"))(exec, stream);
}
