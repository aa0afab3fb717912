#include "core/formats/dump_source.h"

#include "core/base/text.h"
#include "core/model/graph.h"

#include <algorithm>
#include <utility>

namespace graphtune {
namespace {

constexpr char labelMark = '\x01';

/// The first quote from `position` on that no backslash escapes.
std::size_t closingQuote(std::string_view text, std::size_t position)
{
    for (auto at = text.find('"', position); at != std::string_view::npos; at = text.find('"', at + 1))
        if ((at - text.find_last_not_of('\\', at - 1)) % 2 == 1)
            return at;
    throw Error("The dump is cut short: it ends inside a label.");
}

} // namespace

std::size_t findDigraph(std::string_view text, std::size_t from)
{
    constexpr std::string_view keyword = "digraph";
    for (auto at = text.find(keyword, from); at != std::string_view::npos; at = text.find(keyword, at + 1)) {
        constexpr std::size_t longestHeader = 200;
        const auto header = text.substr(at, longestHeader);
        if (header.contains('{') && split(header.substr(0, header.find('{')), " \t\n").size() <= 2)
            return at;
    }
    return std::string_view::npos;
}

DumpSource::DumpSource(std::string_view text, std::size_t& position) : m_before(text.substr(0, position))
{
    std::size_t depth = 0;
    while (position < text.size()) {
        const char c = text[position++];
        m_source += c;
        if (c == '"')
            takeString(text, position);
        else if (c == '{' && ++depth > maxGraphNesting)
            throw Error("It nests subgraphs more than {} deep.", maxGraphNesting);
        else if (c == '}' && depth == 1)
            return;
        else if (c == '}' && depth > 1)
            --depth;
    }
    throw Error("The dump is cut short: it ends before its closing brace.");
}

void DumpSource::takeString(std::string_view text, std::size_t& position)
{
    const auto content = text.substr(position, closingQuote(text, position) - position);
    position += content.size() + 1;
    if (content.starts_with("bold") && content.ends_with("shape="))
        throw Error("HIP leaves out a closing quote when it dumps with the kernel-parameters or kernel-attributes flag "
                    "alone. Dump the graph again with hipGraphDebugDotFlagsVerbose.");
    const auto before = trimmed(std::string_view(m_source).substr(0, m_source.size() - 1));
    if (before.ends_with('=') && trimmed(before.substr(0, before.size() - 1)).ends_with("label")) {
        m_labels.push_back({content, m_source.size()});
        m_source += labelMark;
        m_source += std::to_string(m_labels.size() - 1);
    } else {
        m_source += content;
    }
    m_source += '"';
}

std::size_t DumpSource::lineAt(std::size_t position) const
{
    const auto read = std::string_view(m_source).substr(0, position);
    auto line = std::ranges::count(m_before, '\n') + std::ranges::count(read, '\n') + (read.ends_with('\n') ? 0 : 1);
    for (const auto& label : m_labels)
        if (label.position < position)
            line += std::ranges::count(label.text, '\n');
    return line;
}

/// Feeds Graphviz a line at a time, and ends the input at the first error or on cancel.
GraphvizGraph DumpSource::parse(const GraphvizLock& lock, const Progress& progress) const
{
    struct Input {
        std::string_view rest;
        const GraphvizLock& lock;
        const Progress& progress;
    } input{m_source, lock, progress};
    static Agiodisc_t io = AgIoDisc;
    io.afread = [](void* channel, char* buffer, int capacity) {
        auto& [rest, errors, watcher] = *static_cast<Input*>(channel);
        if (watcher.cancelled() || !errors.error().empty())
            return 0;
        const auto line = rest.substr(0, capacity);
        const auto count = line.copy(buffer, std::min(line.find('\n'), line.size()) + 1);
        rest.remove_prefix(count);
        return static_cast<int>(count);
    };
    static Agdisc_t discipline = AgDefaultDisc;
    discipline.io = &io;

    GraphvizGraph graph(agread(&input, &discipline), agclose);
    const auto error = lock.error();
    const auto read = m_source.size() - std::exchange(input.rest, {}).size();
    // The scanner keeps its state between calls; this takes it to the end of the input.
    const GraphvizGraph none(agread(&input, &discipline), agclose);
    if (progress.cancelled())
        throw Cancelled();
    if (!graph || !error.empty())
        throw Error("It is not valid DOT at line {}{}.", lineAt(read),
                    error.contains(" near ") ? "," + error.substr(error.find(" near ")) : ": " + error);
    return graph;
}

std::string DumpSource::label(Agnode_t* node) const
{
    const auto text = graphvizAttribute(node, "label");
    const auto number = text.starts_with(labelMark) ? toInteger(text.substr(1)) : std::nullopt;
    auto rest = number && static_cast<std::size_t>(*number) < m_labels.size() ? m_labels[*number].text : text;
    // Graphviz's own tools break long strings with a backslash at the end of the line.
    constexpr std::string_view splice = "\\\n";
    std::string joined;
    for (auto at = rest.find(splice); at != std::string_view::npos; at = rest.find(splice)) {
        joined += rest.substr(0, at);
        rest.remove_prefix(at + splice.size());
    }
    joined += rest;
    return joined;
}

} // namespace graphtune
