#include "core/session/demo.h"

#include "core/base/text.h"

namespace graphtune {

SessionOptions demoSession(const std::vector<std::string>& arguments, const std::string& host)
{
    SessionOptions options;
    options.host = host;
    // The far side knows the name, and finds its own.
    options.process.command = {host.empty() ? shippedFile(std::string("bin/") + demoName).string() : demoName};
    options.process.command.insert(options.process.command.end(), arguments.begin(), arguments.end());
    // Only the demo gets the newer PoCL that `packaging/dev` sets up; the user's programs keep their drivers.
    if (const auto vendors = environmentValue("GRAPHTUNE_DEMO_ICD"); !vendors.empty() && host.empty())
        options.process.environment["OCL_ICD_VENDORS"] = vendors;
    return options;
}

EditSpec demoSuggestion(Backend backend)
{
    if (backend == Backend::Hip)
        return EditSpec::parse("histogram:order=-1");
    return EditSpec::parse(backend == Backend::Cuda ? "histogram,tone_curve:priority=-1"
                                                    : "render,blur_*,sobel,dilate,compose:work-group=256x1");
}

} // namespace graphtune
