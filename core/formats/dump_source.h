#pragma once

#include "core/base/progress.h"
#include "core/layout/graphviz.h"

#include <vector>

namespace graphtune {

/// Where the next `digraph NAME {` starts.
std::size_t findDigraph(std::string_view text, std::size_t from);

/// One digraph with its labels taken out and numbered. They are most of a dump: Graphviz is slow to read them, and
/// refuses long ones.
class DumpSource {
public:
    /// Takes the digraph at `position`, and moves `position` past it. `text` must outlive this. Throws Error.
    DumpSource(std::string_view text, std::size_t& position);

    /// Throws Error.
    GraphvizGraph parse(const GraphvizLock& lock, const Progress& progress) const;

    /// Of a node that parse() gave, with its escapes.
    std::string label(Agnode_t* node) const;

    /// HIP puts no space between attributes.
    bool isHip() const { return m_source.contains("\"shape=\""); }

private:
    struct Label {
        std::string_view text;
        std::size_t position = 0; ///< In m_source.
    };

    void takeString(std::string_view text, std::size_t& position);
    std::size_t lineAt(std::size_t position) const;

    std::string_view m_before;
    std::string m_source;
    std::vector<Label> m_labels;
};

} // namespace graphtune
