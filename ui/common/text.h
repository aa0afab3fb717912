#pragma once

#include "ui/common/theme.h"

#include <QFile>
#include <QLabel>
#include <QString>

#include <filesystem>
#include <string_view>

namespace graphtune {

inline QString qs(std::string_view text)
{
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline std::filesystem::path toFilePath(const QString& text)
{
    return QFile::encodeName(text).toStdString();
}

/// Tooltips guess whether text is HTML, so text from files and programs goes through this.
inline QString plainTooltip(const QString& text)
{
    constexpr qsizetype longest = 1500;
    const auto shown = text.size() > longest ? text.left(longest) + "…" : text;
    return "<p style='white-space:pre-wrap'>" + shown.toHtmlEscaped() + "</p>";
}

/// Lets a long enum name wrap at its underscores.
inline QString wrappable(std::string_view text)
{
    return qs(text).replace("_UPDATE_", "_UPDATE_\u200b").replace("_ERROR_", "_ERROR_\u200b");
}

enum class Emphasis { Normal, Quiet, Strong, Heading };

/// Wraps, and never takes its text for HTML.
QLabel* makeLabel(const QString& text = {}, Emphasis emphasis = Emphasis::Normal, const char* objectName = "");

/// Hides the label while it has nothing to say.
void setOrHide(QLabel* label, const QString& text);

/// It follows the theme from then on.
void setTextColour(QWidget* widget, Role role);

} // namespace graphtune
