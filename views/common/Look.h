#pragma once

#include "core/present/RankScene.h"

#include <QColor>
#include <QIcon>
#include <QPalette>

class QLabel;
class QPainter;

/// Colours, shapes and text, the same in every view. The hues are Okabe and Ito's, which stay apart for the
/// colour-blind; nothing is told by colour alone.
namespace tracemend::look {

enum class Theme : std::uint8_t { System, Light, Dark };
void applyTheme(Theme theme);
bool isDark(const QPalette& palette);

enum class ColourBy : std::uint8_t { Name, Kind, Evidence };
enum class SliceKind : std::uint8_t { Annotation, Operator, Backward, Kernel, Copy, Communication, Call };

/// An entry of a legend.
struct Swatch {
    QColor colour;
    QString text;
    Mark mark = Mark::None; ///< Drawn in place of the colour.
};

QColor kindColour(SliceKind kind);
QColor evidenceColour(Evidence evidence);
/// What each fill means under one way of colouring.
std::vector<Swatch> swatchesOf(ColourBy colouring);
/// For whatever the user asked to see: matches, a path, what an op launched, what a repair changes.
QColor highlight();
/// What is not exported is dimmed, and nothing else is.
QColor dimmed(const QColor& colour, const QPalette& palette);

/// A calm fill that follows from the name alone, for dark text.
QColor sliceColour(const Names& names, NameId name, bool onDevice);
QColor markColour(Mark mark);
QColor partColour(StepPart part);
QColor edgeColour(EdgeKind kind, const QPalette& palette);
QColor accent();
QColor sliceInk();
/// `a`, with `share` of `b` mixed in.
QColor mix(const QColor& a, const QColor& b, double share);
/// From the background at 0 to the text at 1.
QColor tone(const QPalette& palette, double share);

/// A triangle for an unlinked kernel, a ring for a cycle, a diamond for no time, and so on.
void drawMark(QPainter& painter, Mark mark, QPointF centre, double radius);
QIcon markIcon(Mark mark);
QString markText(Mark mark);

inline QString text(std::string_view utf8)
{
    return QString::fromUtf8(utf8.data(), static_cast<qsizetype>(utf8.size()));
}
/// For a tooltip, which would otherwise take trace text for markup.
QString plainTip(const QString& text);
/// For a button or a menu, which would otherwise take `&` for a mnemonic.
QString plainCaption(QString text);
QString sentence(std::string_view utf8);
/// A label that wraps, can be copied from, and never shows markup.
QLabel* plainLabel(const QString& text = {}, bool bold = false);
QString opTip(const RankScene& scene, OpIndex op);

inline Path pathOf(const QString& name)
{
    return name.toStdString();
}

} // namespace tracemend::look
