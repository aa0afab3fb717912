#include "core/live/demo.h"

#include "core/base/text.h"

namespace graphtune {

SessionOptions demoSession(const std::vector<std::string>& arguments)
{
    SessionOptions options;
    options.process.command = {shippedFile("bin/graphtune-demo")};
    options.process.command.insert(options.process.command.end(), arguments.begin(), arguments.end());
    // Only the demo gets the newer PoCL that `packaging/dev` sets up; the user's programs keep their drivers.
    if (const auto vendors = environmentValue("GRAPHTUNE_DEMO_ICD"); !vendors.empty())
        options.process.environment["OCL_ICD_VENDORS"] = vendors;
    return options;
}

EditSpec demoSuggestion(Backend backend)
{
    return EditSpec::parse(backend == Backend::Cuda ? "histogram,tone_curve:priority=-1"
                                                    : "render,blur_*,sobel,dilate,compose:work-group=256x1");
}

} // namespace graphtune
