#pragma once

#include "core/base/protected_file.h"

#include <QObject>

#include <memory>

namespace graphtune {

/// For as long as `reader` lives, no Save or Export replaces this file, which it has read.
inline void protectInput(QObject& reader, const std::filesystem::path& file)
{
    QObject::connect(&reader, &QObject::destroyed, [protection = std::make_shared<ProtectedFile>(file)] {});
}

} // namespace graphtune
