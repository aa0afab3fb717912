#pragma once

#include "core/base/printable.h"
#include "core/base/progress.h"

#include <string>
#include <thread>

namespace graphtune {

enum class Style { Text, Json };

/// On standard output. Throws Error.
void printDocument(const std::string& document);

/// On standard error.
void printMessage(std::string_view message);

/// Rewrites one line of standard error, and only on a terminal. Printing anything else takes the line away.
void showProgress(std::string_view text, double done);
void clearProgress();

/// Shows itself while it lives, once the work has taken a moment.
class ShownProgress : public Progress {
public:
    explicit ShownProgress(std::string title);

private:
    std::jthread m_watcher;
};

} // namespace graphtune
