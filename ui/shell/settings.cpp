#include "ui/shell/settings.h"

#include <QFileInfo>
#include <QSettings>

namespace graphtune {
namespace {

QSettings openSettings()
{
    return QSettings("graphtune", "graphtune");
}

} // namespace

QStringList recentFiles()
{
    auto files = openSettings().value("recentFiles").toStringList();
    files.removeIf([](const QString& path) { return !QFileInfo::exists(path); });
    return files;
}

void addRecentFile(const QString& path)
{
    constexpr int most = 8;
    const auto absolute = QFileInfo(path).absoluteFilePath();
    auto files = recentFiles();
    files.removeAll(absolute);
    files.prepend(absolute);
    openSettings().setValue("recentFiles", files.mid(0, most));
}

LaunchForm lastLaunch()
{
    const auto settings = openSettings();
    return {settings.value("launch/command").toString(), settings.value("launch/folder").toString(),
            settings.value("launch/host").toString()};
}

void setLastLaunch(const LaunchForm& form)
{
    auto settings = openSettings();
    settings.setValue("launch/folder", form.folder);
    settings.setValue("launch/host", form.host);
    settings.sync();
    // A command can hold a token, so the file is as private as a shell's history.
    if (QFile::setPermissions(settings.fileName(), QFile::ReadOwner | QFile::WriteOwner))
        settings.setValue("launch/command", form.command);
}

Theme chosenTheme()
{
    return static_cast<Theme>(openSettings().value("theme").toInt());
}

void setChosenTheme(Theme theme)
{
    openSettings().setValue("theme", static_cast<int>(theme));
}

QByteArray savedLayout(const QString& name)
{
    return openSettings().value("layouts/" + name).toByteArray();
}

void saveLayout(const QString& name, const QByteArray& layout)
{
    openSettings().setValue("layouts/" + name, layout);
}

void forgetLayouts()
{
    openSettings().remove("layouts");
}

} // namespace graphtune
