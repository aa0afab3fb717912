#include "ui/common/theme.h"

#include <QGuiApplication>
#include <QPalette>

namespace graphtune {
namespace {

QColor lightOrDark(QRgb onLight, QRgb onDark)
{
    return QGuiApplication::palette().base().color().lightnessF() > 0.5F ? onLight : onDark;
}

} // namespace

QColor colour(Role role)
{
    switch (role) {
    case Role::Canvas:
        return QGuiApplication::palette().base().color();
    case Role::Text:
        return QGuiApplication::palette().text().color();
    case Role::QuietText:
        return tinted(colour(Role::Text), 0.62F);
    case Role::Line:
        return tinted(colour(Role::Text), 0.42F);
    case Role::Selection:
    case Role::Original:
        return lightOrDark(0x1f6fc4, 0x6cb0f5);
    case Role::Variant:
        return lightOrDark(0xd9730d, 0xf5a44a);
    case Role::Good:
        return lightOrDark(0x0b7a55, 0x4fcf9e);
    case Role::Bad:
        return lightOrDark(0xc22b2b, 0xff8078);
    case Role::Caution:
        return lightOrDark(0x95600a, 0xe8b657);
    }
    return {};
}

QColor colour(NodeKind kind)
{
    switch (kind) {
    case NodeKind::Kernel:
        return lightOrDark(0x4a7fb8, 0x6c9fd6);
    case NodeKind::Memcpy:
    case NodeKind::Memset:
        return lightOrDark(0x2a9d82, 0x4fc0a4);
    case NodeKind::MemAlloc:
    case NodeKind::MemFree:
        return lightOrDark(0x9467bd, 0xb794da);
    case NodeKind::Host:
        return lightOrDark(0xc05c96, 0xdd8ab9);
    default:
        return colour(Role::Line);
    }
}

QColor colour(Verdict verdict)
{
    return colour(verdict == Verdict::Faster ? Role::Good : verdict == Verdict::Slower ? Role::Bad : Role::QuietText);
}

QColor colour(Ink ink)
{
    if (ink == Ink::Text || ink == Ink::Quiet)
        return colour(ink == Ink::Text ? Role::Text : Role::QuietText);
    return lightOrDark(colourOf(ink), QColor(colourOf(ink)).lighter(150).rgb());
}

QColor tinted(const QColor& ink, float share)
{
    const auto canvas = colour(Role::Canvas);
    const auto mix = [&](float paper, float added) { return paper + (added - paper) * share; };
    return QColor::fromRgbF(mix(canvas.redF(), ink.redF()), mix(canvas.greenF(), ink.greenF()),
                            mix(canvas.blueF(), ink.blueF()));
}

} // namespace graphtune
