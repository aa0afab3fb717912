#include "core/drivers/cupti_api.h"

#include "core/base/text.h"

namespace graphtune {

const Library& cupti()
{
    static const Library library = [] {
        const auto home = environmentValue("CUDA_HOME");
        std::vector<std::string> names;
        for (const auto& folder :
             std::vector<std::string>{"", home + "/lib64/", home + "/extras/CUPTI/lib64/", "/usr/local/cuda/lib64/",
                                      "/usr/local/cuda/extras/CUPTI/lib64/", "$ORIGIN/cupti/"})
            names.insert(names.end(), {folder + "libcupti.so.13", folder + "libcupti.so.12"});
        // Two CUPTIs in one process would not see each other's subscribers.
        const Library loaded({"libcupti.so.13", "libcupti.so.12"}, RTLD_NOLOAD);
        return loaded ? loaded : Library(names);
    }();
    if (!library)
        throw Error("CUPTI was not found; put libcupti.so.13 or libcupti.so.12 on LD_LIBRARY_PATH.");
    return library;
}

void CUPTIAPI provideCuptiBuffer(std::uint8_t** buffer, std::size_t* size, std::size_t* maxRecords)
{
    constexpr std::size_t bytes = 1 << 20;
    *buffer = static_cast<std::uint8_t*>(std::calloc(bytes, 1));
    *size = *buffer ? bytes : 0;
    *maxRecords = 0;
}

} // namespace graphtune
