#include "views/common/Icons.h"

#include "core/base/Assert.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>

namespace tracemend {
namespace {

/// SVG paths on a square of 16 units.
const char* strokesOf(Icon icon)
{
    switch (icon) {
    case Icon::Open:
        return "M1.5 13V3h4l1.5 2h6v2M1.5 13l2.5-6h11l-2.5 6z";
    case Icon::Save:
        return "M2.5 2.5h9l2 2v9h-11zM5 2.5V6h5V2.5M5 13.5V9h6v4.5";
    case Icon::Undo:
        return "M5.5 3L2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6";
    case Icon::Redo:
        return "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 0 0 0 7H10";
    case Icon::NextProblem:
        return "M6 3l4.5 9.5h-9zM6 7v2.5M12 4l2.5 3L12 10";
    case Icon::FixAll:
        return "M1.5 8.5l3 3L11 4M8 11l1 .8L15 5";
    case Icon::ShowAll:
        return "M1.5 3v10M14.5 3v10M4 8h8M6 6L4 8l2 2M10 6l2 2-2 2";
    case Icon::Compare:
        return "M2 3.5h12M6 8h8M9 12.5h5M14 2v12";
    case Icon::Export:
        return "M8 10V2M5 5l3-3 3 3M2.5 9v4.5h11V9";
    }
    TRACEMEND_UNREACHABLE();
}

class StrokeEngine : public QIconEngine {
public:
    explicit StrokeEngine(Icon icon) : m_icon(icon) {}

    QIconEngine* clone() const override { return new StrokeEngine(m_icon); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        const QColor ink = QApplication::palette().color(
            mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active, QPalette::ButtonText);
        const QString svg = QString("<svg viewBox='0 0 16 16'><path d='%1' fill='none' stroke='%2' stroke-width='1.2' "
                                    "stroke-linecap='round' stroke-linejoin='round'/></svg>")
                                .arg(strokesOf(m_icon), ink.name());
        QSvgRenderer(svg.toUtf8()).render(painter, rect);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override
    {
        QPixmap drawn(size);
        drawn.fill(Qt::transparent);
        QPainter painter(&drawn);
        paint(&painter, drawn.rect(), mode, state);
        return drawn;
    }

private:
    Icon m_icon;
};

} // namespace

QIcon toolIcon(Icon icon)
{
    return QIcon(new StrokeEngine(icon));
}

} // namespace tracemend
