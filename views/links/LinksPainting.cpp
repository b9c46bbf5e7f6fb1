#include "core/present/Subgraph.h"
#include "views/common/Look.h"
#include "views/links/LinksCanvas.h"

#include <QPainter>

#include <cmath>

namespace tracemend {
namespace {

QColor stepColour(bool isShared, const QPalette& palette)
{
    return isShared ? look::accent() : look::tone(palette, 0.1);
}

} // namespace

QColor LinksCanvas::colourOf(OpIndex op) const
{
    const Op& subject = m_scene->op(op);
    if (subject.foreign || subject.shadowed)
        return look::mix(look::markColour(Mark::Error), Qt::white, 0.25);
    if (subject.record && subject.event)
        return look::evidenceColour(subject.evidence);
    return look::evidenceColour(Evidence::None);
}

/// How many places share one cell, so that a cell is at least two pixels wide.
Index LinksCanvas::stride() const
{
    return static_cast<Index>(std::ceil(2 / pixelsPerPlace()));
}

void LinksCanvas::paintBands(QPainter& painter) const
{
    painter.setPen(Qt::NoPen);
    const auto [first, end] = visible(Side::Host);
    for (Index place = first - first % stride(); place < end; place += stride()) {
        const OpIndex op = m_map->host.ops[place];
        const Index partner = placeOf(Side::Device, op);
        if (partner == none)
            continue;
        const double space = pixelsPerPlace() > 8 ? 2 : 0;
        const QRectF above = rectOf(Side::Host, place, place + stride()).adjusted(space, 0, -space, 0);
        const QRectF below = rectOf(Side::Device, partner, partner + stride()).adjusted(space, 0, -space, 0);
        painter.setBrush(look::mix(colourOf(op), look::tone(palette(), 0), 0.45));
        painter.drawPolygon(QPolygonF({above.bottomLeft(), above.bottomRight(), below.topRight(), below.topLeft()}));
    }
}

void LinksCanvas::paintOperators(QPainter& painter, Side side) const
{
    const auto [first, end] = visible(side);
    painter.setPen(look::sliceInk());
    for (Index place = first - first % stride(); place < end; place += stride()) {
        const OpIndex op = sideOf(side).ops[place];
        const QRectF cell =
            rectOf(side, place, std::min(place + stride(), end)).adjusted(0, 0, pixelsPerPlace() > 8 ? -1 : 0.5, 0);
        painter.fillRect(cell, colourOf(op));
        if (placeOf(Side::Host, op) == none || placeOf(Side::Device, op) == none)
            painter.fillRect(cell, QBrush(QColor(0, 0, 0, 45), Qt::BDiagPattern));
        if (cell.width() < 30)
            continue;
        const QString name = look::text(boxTitle(m_scene->model().state.name(op))).section("::", -1);
        painter.drawText(cell, Qt::AlignCenter,
                         fontMetrics().elidedText(name, Qt::ElideRight, static_cast<int>(cell.width()) - 4));
    }
}

QRectF LinksCanvas::rectOf(Side side, const LinkMap::Step& step) const
{
    QRectF cell = rectOf(side, step.first, step.end).translated(0, side == Side::Host ? -rowHeight() : rowHeight());
    cell.setLeft(std::max<double>(cell.left(), m_labelWidth));
    cell.setRight(std::min<double>(cell.right(), width()));
    return cell;
}

bool LinksCanvas::isShared(Side side, const LinkMap::Step& step) const
{
    const Side other = side == Side::Host ? Side::Device : Side::Host;
    return placeOf(other, sideOf(side).ops[step.first + (step.end - step.first) / 2]) != none;
}

/// A step that both traces have is filled, so that it is seen at a glance which ones they share.
void LinksCanvas::paintSteps(QPainter& painter, Side side) const
{
    double drawnUntil = -1e6;
    for (const LinkMap::Step& step : sideOf(side).steps) {
        const QRectF cell = rectOf(side, step);
        if (cell.width() <= 0 || cell.right() < drawnUntil + 2)
            continue;
        drawnUntil = cell.right();
        painter.fillRect(cell.adjusted(0, 1, cell.width() > 12 ? -1 : 1, -1),
                         stepColour(isShared(side, step), palette()));
    }
}

/// Where steps are narrower than their numbers, every so many have a tick and a number, as on a ruler. The first of
/// the shared steps always has one.
void LinksCanvas::paintStepLabels(QPainter& painter, Side side) const
{
    constexpr int spaceAfterTick = 40;
    const auto fits = [this](const QString& text, const QRectF& cell) {
        return fontMetrics().horizontalAdvance(text) + 2 <= cell.width();
    };
    double takenUntil = -1e6;
    bool lastWasShared = false;
    for (const LinkMap::Step& step : sideOf(side).steps) {
        QRectF room = rectOf(side, step);
        const bool shared = isShared(side, step);
        const bool comesFirst = shared && !lastWasShared;
        if (room.width() <= 0 || (room.center().x() < takenUntil && !comesFirst))
            continue;

        QString label = look::text(step.label);
        painter.setPen(shared ? QColor(Qt::white) : look::tone(palette(), 0.8));
        if (const QString longer = tr("step %1").arg(label); fits(longer, room)) {
            label = longer;
        } else if (!fits(label, room)) {
            if (room.left() <= m_labelWidth)
                continue;
            room.setWidth(fontMetrics().horizontalAdvance(label) + 6);
            painter.fillRect(room.adjusted(0, 1, 0, -1), stepColour(shared, palette()));
            painter.fillRect(QRectF(room.left(), room.top() + 1, 1, room.height() - 2), painter.pen().color());
            takenUntil = room.right() + spaceAfterTick;
        }
        painter.drawText(room, Qt::AlignCenter, label);
        lastWasShared = shared;
    }
}

void LinksCanvas::paintMarks(QPainter& painter, Side side, const std::vector<Index>& places, Mark mark) const
{
    const auto [first, end] = visible(side);
    const auto apart = static_cast<Index>(std::ceil(12 / pixelsPerPlace()));
    for (auto at = std::ranges::lower_bound(places, first); at != places.end() && *at < end;) {
        const QRectF cell = rectOf(side, *at, *at + 1);
        look::drawMark(painter, mark, {cell.center().x(), side == Side::Host ? cell.bottom() + 6 : cell.top() - 6}, 5);
        at = std::lower_bound(at, places.end(), *at + apart);
    }
}

void LinksCanvas::paintParting(QPainter& painter) const
{
    const std::optional<double> position = positionOf(m_map->parting);
    if (!position || *position < m_begin || *position > m_begin + m_length)
        return;
    const double x = m_labelWidth + (*position - m_begin) * pixelsPerPlace();
    painter.setPen(QPen(look::markColour(Mark::Error), 2));
    painter.drawLine(QPointF(x, rowHeight()), QPointF(x, height() - rowHeight()));
    const QString text = tr("first difference");
    QRectF label(x + 3, (height() - rowHeight()) / 2.0, fontMetrics().horizontalAdvance(text) + 6, rowHeight());
    if (label.right() > width())
        label.moveRight(x - 3);
    painter.fillRect(label, look::tone(palette(), 0));
    painter.drawText(label, Qt::AlignCenter, text);
}

void LinksCanvas::paintSelection(QPainter& painter) const
{
    painter.setPen(QPen(look::tone(palette(), 1), 2));
    painter.setBrush(Qt::NoBrush);
    for (const Side side : {Side::Host, Side::Device}) {
        if (const Index place = placeOf(side, m_workspace.selection().current()); place != none)
            painter.drawRect(rectOf(side, place, place + 1));
    }
}

void LinksCanvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    if (!m_map)
        return;
    painter.fillRect(0, 0, m_labelWidth, height(), palette().window());
    for (const Side side : {Side::Host, Side::Device})
        painter.drawText(QRectF(6, rectOf(side, 0, 0).top(), m_labelWidth, rowHeight()), Qt::AlignVCenter,
                         side == Side::Host ? tr("host trace") : tr("device trace"));

    painter.setClipRect(rect().adjusted(m_labelWidth, 0, 0, 0));
    paintBands(painter);
    for (const Side side : {Side::Host, Side::Device}) {
        paintOperators(painter, side);
        paintSteps(painter, side);
        paintStepLabels(painter, side);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    paintMarks(painter, Side::Host, m_map->host.faults, Mark::NoTime);
    paintMarks(painter, Side::Host, m_map->forked, Mark::Error);
    paintMarks(painter, Side::Device, m_map->device.faults, Mark::Warning);
    paintMarks(painter, Side::Device, m_map->unlinkedKernels, Mark::Unlinked);
    paintParting(painter);
    paintSelection(painter);
}

} // namespace tracemend
