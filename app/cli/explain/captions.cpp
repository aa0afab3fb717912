#include "app/cli/explain/captions.h"

#include "core/base/text.h"

namespace graphtune::explain {

std::string captioned(const Field& field, std::size_t captionWidth)
{
    constexpr std::size_t lineWidth = 100;
    std::string text;
    auto line = fmt::format("  {:{}}", field.name, captionWidth - 1);
    for (const auto word : split(field.text, " ")) {
        if (line.size() > captionWidth + 1 && line.size() + word.size() >= lineWidth) {
            text += line + "\n";
            line.assign(captionWidth + 1, ' ');
        }
        (line += ' ') += word;
    }
    return text + line + "\n";
}

void requireGraphNumber(const std::string& file, std::size_t graphs, std::size_t number)
{
    if (graphs == 0)
        throw Error("{} holds no graph.", file);
    if (number > graphs)
        throw Error("{} holds only {}.", file, counted(graphs, "graph"));
}

} // namespace graphtune::explain
