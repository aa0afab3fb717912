#include "core/topology/sources/report.h"

#include "core/base/text.h"

#include <algorithm>

namespace graphtune {
namespace {

/// The length of the colour code at the start, with or without the escape character that pasting often loses.
std::size_t colourCodeLength(std::string_view text)
{
    std::size_t lead = 0;
    for (const std::string_view escape : {"\x1b", "\\x1b", "\\033", "\\u001b", "^[", "␛", "\uFFFD"})
        lead = text.starts_with(escape) ? escape.size() : lead;
    const auto code = text.substr(lead, 16);
    const auto end = code.find_first_not_of("0123456789;", 1);
    return code.starts_with('[') && end != std::string_view::npos && code[end] == 'm' && (end > 1 || lead > 0)
               ? lead + end + 1
               : 0;
}

} // namespace

std::string withoutDecoration(std::string_view pasted)
{
    const auto lines = withNewlines(pasted);
    std::string plain;
    bool atLineStart = true;
    for (std::string_view text = lines; !text.empty();) {
        auto skipped = colourCodeLength(text);
        char c = text[0];
        if (text.starts_with("\uFEFF"))
            skipped = 3;
        if (text.starts_with("\u00A0")) {
            c = ' ';
            text.remove_prefix(1);
        }
        text.remove_prefix(std::max<std::size_t>(skipped, 1));
        if (skipped > 0)
            continue;
        c = c == '|' || (c == '>' && atLineStart) ? ' ' : c;
        atLineStart = c == '\n' || (atLineStart && (c == ' ' || c == '\t'));
        plain += c;
    }
    return plain;
}

Report::Report(std::string_view source) : text(source), lines(split(source, "\n"))
{
    // The rule under a Markdown table's headings.
    std::erase_if(lines, [](auto line) { return line.find_first_not_of("-: \t") == std::string_view::npos; });
    std::ranges::transform(lines, std::back_inserter(words), [](auto line) { return split(line, " \t"); });
}

Table readTable(const Report& report, std::size_t header, Words columns, const Words& rowLabels)
{
    Table table{header > 0 ? report.lines[header - 1] : "", std::move(columns), {}};
    for (const auto label : rowLabels) {
        const auto line = header + 1 + table.rows.size();
        if (line >= report.words.size() || report.words[line][0] != label)
            throw Error("The table is cut short, or its lines were wrapped: it has no row for {}.", label);
        const auto& row = table.rows.emplace_back(report.words[line].begin() + 1, report.words[line].end());
        if (row.size() < table.columns.size())
            throw Error("The table is cut short, or its lines were wrapped: the row for {} has {} of {} cells.", label,
                        row.size(), table.columns.size());
    }
    return table;
}

bool isNumbered(std::string_view word, std::string_view prefix)
{
    return word.starts_with(prefix) && toInteger(word.substr(prefix.size())) >= 0;
}

void requireGpus(Topology& topology, std::size_t count, Vendor vendor)
{
    if (count > maxTopologyGpus)
        throw Error("It has more than {} GPUs.", maxTopologyGpus);
    while (topology.gpus.size() < count) {
        auto& gpu = topology.gpus.emplace_back();
        gpu.vendor = vendor;
        gpu.index = static_cast<int>(topology.gpus.size() - 1);
    }
}

} // namespace graphtune
