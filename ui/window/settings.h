#pragma once

#include <QStringList>

namespace graphtune {

/// Newest first, without files that no longer exist.
QStringList recentFiles();
void addRecentFile(const QString& path);

struct LaunchForm {
    QString command;
    QString folder;
};

LaunchForm lastLaunch();
void setLastLaunch(const LaunchForm& form);

} // namespace graphtune
