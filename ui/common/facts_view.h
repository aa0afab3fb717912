#pragma once

#include "core/model/graph.h"

#include <QTextBrowser>

namespace graphtune {

/// Names and values as a table that can be copied, and that breaks even the longest word.
class FactsView : public QTextBrowser {
public:
    explicit FactsView(const char* objectName);

    void setFacts(const std::vector<Field>& facts);

private:
    std::vector<Field> m_facts;
};

} // namespace graphtune
