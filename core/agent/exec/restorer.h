#pragma once

#include <functional>
#include <ranges>
#include <vector>

namespace graphtune {

/// Puts back, when it is destroyed, what was changed in one of the program's graphs.
class Restorer {
public:
    Restorer() = default;
    Restorer(const Restorer&) = delete;
    Restorer& operator=(const Restorer&) = delete;
    ~Restorer()
    {
        for (const auto& step : m_steps | std::views::reverse)
            step();
    }

    void add(std::function<void()> step) { m_steps.push_back(std::move(step)); }

private:
    std::vector<std::function<void()>> m_steps;
};

} // namespace graphtune
