#pragma once

#include "core/model/topology/topology.h"

namespace graphtune {

/// Removes what terminals, issue trackers and editors add to a tool's output: colour codes, quote marks, table bars,
/// odd spaces and carriage returns.
std::string withoutDecoration(std::string_view pasted);

using Words = std::vector<std::string_view>;

/// A tool's text output as lines of words. Blank lines are left out.
struct Report {
    explicit Report(std::string_view text);

    bool contains(std::string_view part) const { return text.contains(part); }

    std::string_view text;
    std::vector<std::string_view> lines;
    std::vector<Words> words;
};

struct Table {
    std::string_view title; ///< The line above the headings.
    Words columns;
    std::vector<Words> rows; ///< Without their labels. They can run on past the columns.
};

/// The table whose headings are on line `header`. It must have a row for each of `rowLabels`, with a cell for each of
/// `columns`; otherwise this throws Error that says it is cut short.
Table readTable(const Report& report, std::size_t header, Words columns, const Words& rowLabels);

/// Whether the word is `prefix` and then a number.
bool isNumbered(std::string_view word, std::string_view prefix);

/// Makes room for this many GPUs, numbered from zero. Throws Error past the limit.
void requireGpus(Topology& topology, std::size_t count, Vendor vendor);

/// Calls `read` with the connection and the text of each cell between two different GPUs.
void forEachPairCell(Topology& topology, const Table& table, std::size_t gpuCount, auto read)
{
    for (std::size_t from = 0; from < gpuCount; ++from)
        for (std::size_t to = 0; to < gpuCount; ++to)
            if (from != to)
                read(topology.connections[{from, to}], table.rows[from][to]);
}

} // namespace graphtune
