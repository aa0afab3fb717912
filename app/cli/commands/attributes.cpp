#include "app/cli/json.h"
#include "app/cli/subcommand.h"
#include "core/model/labels.h"

#include <fmt/ranges.h>

namespace graphtune {
namespace {

std::string_view hazardText(Hazard hazard)
{
    constexpr std::array texts{"never", "on coupled kernels, or with fewer blocks resident", "in a coupled graph",
                               "unless the source and a rehearsal show that results do not depend on it", "always"};
    return texts.at(static_cast<std::size_t>(hazard));
}

std::string_view updateText(UpdateRule rule)
{
    constexpr std::array texts{"refused while node priorities are on, and has no effect otherwise", "refused",
                               "has been seen accepted and not applied", "not documented",
                               "carried, where commands are mutable"};
    return texts.at(static_cast<std::size_t>(rule));
}

int runAttributes(const CommonOptions& options)
{
    auto list = Json::array();
    std::string table =
        "| Attribute | Backend | What it sets | Values | Risky | In an update |\n|---|---|---|---|---|---|\n";
    for (const auto& info : editTable()) {
        std::vector<std::string_view> backends;
        std::ranges::transform(info.backends, std::back_inserter(backends), backendName);
        table += fmt::format("| `{}` | {} | {} | {} | {} | {} |\n", info.key, fmt::join(backends, ", "), info.summary,
                             info.range, hazardText(info.hazard), updateText(info.updateRule));
        list.push_back({{"key", info.key},
                        {"backend", backends[0]},
                        {"backends", backends},
                        {"summary", info.summary},
                        {"values", info.range},
                        {"risky", hazardText(info.hazard)},
                        {"update", updateText(info.updateRule)}});
    }
    printDocument(options.json ? dump({{"attributes", list}}) : table);
    return 0;
}

} // namespace

void attributesCommand(Subcommand& command)
{
    command.define<CommonOptions>("List the attributes that can be edited", "graphtune attributes --json",
                                  runAttributes);
}

} // namespace graphtune
