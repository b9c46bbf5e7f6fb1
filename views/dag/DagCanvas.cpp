#include "views/dag/DagCanvas.h"

#include "views/common/Look.h"

#include <QBuffer>
#include <QKeyEvent>
#include <QPainter>
#include <QPainterPath>
#include <QSvgGenerator>
#include <QToolTip>

#include <cmath>

namespace tracemend {
namespace {

using Shape = Subgraph::Shape;

QPointF pointOf(Point point)
{
    return {point.x, point.y};
}

QPainterPath pathOf(const SubgraphLayout::Route& route)
{
    QPainterPath path(route.curve.empty() ? QPointF() : pointOf(route.curve[0]));
    for (std::size_t at = 1; at + 2 < route.curve.size(); at += 3)
        path.cubicTo(pointOf(route.curve[at]), pointOf(route.curve[at + 1]), pointOf(route.curve[at + 2]));
    return path;
}

QFont smaller(QFont font)
{
    font.setPointSizeF(font.pointSizeF() * 0.85);
    return font;
}

} // namespace

DagCanvas::DagCanvas(Workspace& workspace) : m_workspace(workspace)
{
    setObjectName("dag");
    setAccessibleName(tr("Dependency graph"));
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(240, 100);
    connect(&workspace.selection(), &Selection::changed, this, qOverload<>(&QWidget::update));
}

std::vector<Point> DagCanvas::sizesOf(const Subgraph& subgraph, const QFont& font)
{
    const QFontMetricsF title(font);
    const QFontMetricsF detail(smaller(font));
    std::vector<Point> sizes;
    for (const Subgraph::Box& box : subgraph.boxes)
        sizes.push_back(
            {std::max({title.horizontalAdvance(look::text(box.title)), detail.horizontalAdvance(look::text(box.detail)),
                       detail.horizontalAdvance(look::text(box.awaited))}) +
                 18,
             title.height() + (box.detail.empty() ? 0 : detail.height()) + (box.awaited.empty() ? 0 : detail.height()) +
                 6});
    return sizes;
}

QRectF DagCanvas::boxRect(std::size_t box) const
{
    const QPointF half = pointOf(m_layout.sizes[box]) / 2;
    return {pointOf(m_layout.centres[box]) - half, pointOf(m_layout.centres[box]) + half};
}

QRectF DagCanvas::rectOf(Index box) const
{
    return {boxRect(box).topLeft() * m_scale + m_offset, boxRect(box).size() * m_scale};
}

QRectF DagCanvas::bounds() const
{
    QRectF all;
    for (std::size_t box = 0; box < m_subgraph.boxes.size(); ++box)
        all |= boxRect(box);
    for (std::size_t at = 0; at < m_subgraph.arrows.size(); ++at) {
        all |= pathOf(m_layout.routes[at]).boundingRect();
        if (const double half = 3.2 * static_cast<double>(m_subgraph.arrows[at].label.size()); half > 0)
            all |= QRectF(pointOf(m_layout.routes[at].label) - QPointF(half, 8), QSizeF(2 * half, 16));
    }
    return all.adjusted(-12, -12, 12, 12);
}

QRectF DagCanvas::boundsAround(const Subgraph& subgraph, const SubgraphLayout& layout, OpIndex op)
{
    QRectF all;
    for (const Index box : subgraph.withNeighbours(op)) {
        const QPointF half = pointOf(layout.sizes[box]) / 2 + QPointF(5, 5);
        all |= QRectF(pointOf(layout.centres[box]) - half, pointOf(layout.centres[box]) + half);
    }
    return all;
}

double DagCanvas::scaleToFit(const QRectF& bounds, QSizeF room)
{
    return bounds.isNull() ? 1 : std::min({1.0, room.width() / bounds.width(), room.height() / bounds.height()});
}

QRectF DagCanvas::room() const
{
    return QRectF(rect()).adjusted(0, 16, 0, -18);
}

QRectF DagCanvas::focusBounds() const
{
    return isGrid() ? QRectF() : boundsAround(m_subgraph, m_layout, m_workspace.selection().current());
}

void DagCanvas::fit()
{
    const QRectF all = bounds();
    const QRectF room = this->room();
    const QRectF focus = focusBounds();
    // A grid is read from the top down, so it need not fit in height.
    const double byHeight = std::max(room.height() / all.height(), isGrid() ? 0.85 : 0.0);
    m_scale = std::clamp(std::min(room.width() / all.width(), byHeight), isGrid() ? 0.7 : 0.85, 1.0);
    m_scale = std::min(m_scale, std::max(scaleToFit(focus, room.size()), 0.55));
    m_offset = room.center() - all.center() * m_scale;
    // What does not fit is shown around the selection, or else around the first op that is exported.
    if (const Index box = m_subgraph.find(m_workspace.selection().current()); !m_subgraph.boxes.empty()) {
        const auto kept = std::ranges::find_if(m_subgraph.boxes, [this](const Subgraph::Box& each) {
            return each.op != none && m_scene->model().scope.kept(each.op);
        });
        const auto first = static_cast<Index>(kept == m_subgraph.boxes.end() ? 0 : kept - m_subgraph.boxes.begin());
        QPointF centre = rectOf(box == none ? first : box).center();
        if (!focus.isNull())
            centre = focus.center() * m_scale + m_offset;
        else if (box == none && isGrid())
            centre = all.topLeft() * m_scale + m_offset;
        const QPointF wanted = room.center() - centre;
        const QSizeF excess = ((all.size() * m_scale - room.size()) / 2).expandedTo({0, 0});
        m_offset += QPointF(std::clamp(wanted.x(), -excess.width(), excess.width()),
                            std::clamp(wanted.y(), -excess.height(), excess.height()));
    }
    update();
}

void DagCanvas::present(ScenePtr scene, Subgraph subgraph, SubgraphLayout layout, bool fits)
{
    const Index before = m_subgraph.find(m_workspace.selection().current());
    const QPointF anchor = before == none ? QPointF(-1, -1) : rectOf(before).center();
    const bool wasGrid = isGrid();
    m_scene = std::move(scene);
    m_subgraph = std::move(subgraph);
    m_layout = std::move(layout);
    if (!fits && isGrid() && wasGrid) { // what is above an expanded box stays where it is
        update();
        return;
    }
    const Index after = m_subgraph.find(m_workspace.selection().current());
    const bool stays = !fits && after != none && QRectF(rect()).contains(anchor);
    if (stays)
        m_offset += anchor - rectOf(after).center();
    const QRectF focus = focusBounds();
    if (!stays || !room().contains(QRectF(focus.topLeft() * m_scale + m_offset, focus.size() * m_scale)))
        fit();
    update();
}

void DagCanvas::drawArrow(QPainter& painter, std::size_t index) const
{
    const Subgraph::Arrow& arrow = m_subgraph.arrows[index];
    const QPainterPath path = pathOf(m_layout.routes[index]);
    if (path.isEmpty())
        return;
    const QColor colour = arrow.suggestedCut ? look::markColour(Mark::Error)
                          : arrow.faint      ? look::tone(palette(), 0.4)
                                             : look::edgeColour(arrow.kind, palette());
    painter.strokePath(path, QPen(colour, arrow.suggestedCut ? 3 : 1.4,
                                  arrow.faint                ? Qt::DotLine
                                  : isInferred(arrow.origin) ? Qt::DashLine
                                                             : Qt::SolidLine));
    const QPointF end = path.currentPosition();
    const QLineF last = QLineF(path.pointAtPercent(0.96), end).unitVector();
    const QPointF along(last.dx(), last.dy());
    const QPointF across(-along.y() * 3.5, along.x() * 3.5);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QPolygonF({end + along * 7, end + across, end - across}));
    painter.setFont(smaller(font()));
    painter.setPen(arrow.suggestedCut ? colour : look::tone(palette(), 0.75));
    painter.drawText(QRectF(pointOf(m_layout.routes[index].label) - QPointF(150, 10), QSizeF(300, 20)), Qt::AlignCenter,
                     look::text(arrow.label));
}

void DagCanvas::drawBox(QPainter& painter, std::size_t index) const
{
    const Subgraph::Box& box = m_subgraph.boxes[index];
    const QRectF frame = boxRect(index);
    const bool isOp = box.isOneOp() || box.shape == Shape::Group || box.shape == Shape::Transfers;
    const Mark mark = box.isOneOp() ? m_scene->marks[box.op] : Mark::None;
    const bool leftOut = isOp && !m_scene->model().scope.kept(box.op) && mark != Mark::Unlinked;
    const bool selected = box.isOneOp() && box.op == m_workspace.selection().current();
    QColor fill =
        !isOp ? look::tone(palette(), 0.06)
              : look::sliceColour(m_scene->trace().names, m_scene->op(box.op).name, m_scene->op(box.op).onDevice());
    if (isOp && !m_scene->model().state.commsOf(box.op).empty())
        fill = look::kindColour(look::SliceKind::Communication);
    if (mark == Mark::Unlinked || mark == Mark::InCycle)
        fill = look::mix(look::markColour(mark), Qt::white, 0.5);
    painter.setBrush(leftOut ? look::dimmed(fill, palette()) : fill);
    painter.setPen(QPen(look::tone(palette(), 0.4), 1, isOp ? Qt::SolidLine : Qt::DashLine));
    const double radius = box.shape == Shape::Stub || (isOp && m_scene->op(box.op).onDevice()) ? 11 : 3;
    if (box.fold && box.column == 0)
        painter.drawRoundedRect(frame.translated(3, 3), radius, radius);
    painter.drawRoundedRect(frame, radius, radius);
    if (selected) { // with a gap, or a white outline would be lost against the pale box
        QPainterPath outline;
        outline.addRoundedRect(frame.adjusted(-3, -3, 3, 3), radius + 3, radius + 3);
        painter.strokePath(outline, QPen(look::tone(palette(), 1), 2.5));
    }
    painter.setPen(isOp && !leftOut ? look::sliceInk() : look::tone(palette(), 0.65));
    painter.setFont(font());
    painter.drawText(frame.adjusted(0, 3, 0, 0), Qt::AlignHCenter | Qt::AlignTop, look::text(box.title));
    painter.setFont(smaller(font()));
    QRectF line(frame.left(), frame.bottom() - 3 - painter.fontMetrics().height(), frame.width(),
                painter.fontMetrics().height());
    if (!box.awaited.empty()) {
        painter.fillRect(line.adjusted(5, 0, -5, 0), look::kindColour(look::SliceKind::Communication));
        painter.drawText(line, Qt::AlignCenter, look::text(box.awaited));
        line.translate(0, -line.height());
    }
    painter.drawText(line, Qt::AlignCenter, look::text(box.detail));
    look::drawMark(painter, mark, frame.topLeft(), 7);
}

void DagCanvas::drawFrame(QPainter& painter, std::size_t index) const
{
    painter.setPen(look::tone(palette(), 0.25));
    painter.setBrush(look::tone(palette(), m_subgraph.boxes[index].depth % 2 == 0 ? 0.05 : 0.01));
    painter.drawRoundedRect(boxRect(index), 5, 5);
    painter.setPen(look::tone(palette(), 0.85));
    painter.setFont(smaller(font()));
    painter.drawText(boxRect(index).adjusted(6, 2, 0, 0), Qt::AlignTop,
                     "▾ " + look::text(m_subgraph.boxes[index].title));
}

/// Rings the ops that the repairs under review change, and draws the edges that they would add or remove.
void DagCanvas::drawReview(QPainter& painter) const
{
    constexpr std::size_t mostChanges = 2000;
    const ReviewPtr& review = m_workspace.selection().review();
    painter.setBrush(Qt::NoBrush);
    painter.setFont(smaller(font()));
    for (std::size_t at = 0; review && at < std::min(review->changes().size(), mostChanges); ++at) {
        const Review::Change& change = review->changes()[at];
        const Index box = m_subgraph.find(change.op);
        const Index other = m_subgraph.find(change.other);
        if (box == none)
            continue;
        painter.setPen(QPen(look::highlight(), 3));
        painter.drawRoundedRect(boxRect(box), 4, 4);
        if (other == none)
            continue;
        const auto joins = [&](const Subgraph::Arrow& arrow) { return arrow.from == other && arrow.to == box; };
        const auto arrow =
            static_cast<std::size_t>(std::ranges::find_if(m_subgraph.arrows, joins) - m_subgraph.arrows.begin());
        QPainterPath path({boxRect(other).center().x(), boxRect(other).bottom()});
        path.lineTo(boxRect(box).center().x(), boxRect(box).top());
        painter.setPen(QPen(change.removesEdge() ? look::markColour(Mark::Error) : look::accent(), 3, Qt::DotLine));
        painter.drawPath(arrow < m_subgraph.arrows.size() ? pathOf(m_layout.routes[arrow]) : path);
    }
}

void DagCanvas::draw(QPainter& painter) const
{
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::size_t box = 0; box < m_subgraph.boxes.size(); ++box) {
        if (m_subgraph.boxes[box].shape == Shape::Frame)
            drawFrame(painter, box);
    }
    for (std::size_t arrow = 0; arrow < m_subgraph.arrows.size(); ++arrow)
        drawArrow(painter, arrow);
    for (std::size_t box = 0; box < m_subgraph.boxes.size(); ++box) {
        if (m_subgraph.boxes[box].shape != Shape::Frame)
            drawBox(painter, box);
    }
    drawReview(painter);
}

void DagCanvas::drawLegend(QPainter& painter) const
{
    painter.setFont(smaller(font()));
    const int line = painter.fontMetrics().height() + 4;
    std::map<QString, QPen> entries;
    for (const Subgraph::Arrow& arrow : m_subgraph.arrows) {
        if (!arrow.faint)
            entries[describe(arrow.kind)] = QPen(look::edgeColour(arrow.kind, palette()), 2);
        if (!arrow.faint && isInferred(arrow.origin))
            entries[tr("(inferred)")] = QPen(look::tone(palette(), 0.7), 1.4, Qt::DashLine);
    }
    QColor veil = look::tone(palette(), 0);
    veil.setAlpha(225);
    QPoint at(6, height() - line);
    painter.fillRect(0, at.y(), width(), line, veil);
    for (const auto& [text, pen] : entries) {
        const int size = painter.fontMetrics().horizontalAdvance(text) + 28;
        if (at.x() + size > width()) {
            at = {6, at.y() - line};
            painter.fillRect(0, at.y(), width(), line, veil);
        }
        painter.setPen(pen);
        painter.drawLine(at + QPoint(0, line / 2), at + QPoint(14, line / 2));
        painter.setPen(look::tone(palette(), 0.75));
        painter.drawText(QRect(at + QPoint(18, 0), QSize(size, line)), Qt::AlignVCenter, text);
        at.rx() += size;
    }
    const QString caption = usedFallback() ? tr("Simple layout: %1").arg(look::text(m_layout.fallbackReason))
                                           : look::text(m_subgraph.caption);
    painter.fillRect(0, 0, caption.isEmpty() ? 0 : painter.fontMetrics().horizontalAdvance(caption) + 12, line, veil);
    painter.setPen(look::tone(palette(), 0.75));
    painter.drawText(QRect(6, 0, width(), line), Qt::AlignVCenter, caption);
}

void DagCanvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    painter.translate(m_offset);
    painter.scale(m_scale, m_scale);
    draw(painter);
    painter.resetTransform();
    drawLegend(painter);
}

void DagCanvas::save(const QString& fileName)
{
    const QRectF all = bounds();
    QBuffer buffer;
    const auto drawOn = [&](QPaintDevice& device) {
        QPainter painter(&device);
        painter.translate(-all.topLeft());
        painter.fillRect(all, palette().base());
        draw(painter);
    };
    if (fileName.endsWith(".dot")) {
        buffer.setData(QByteArray::fromStdString(subgraphDot(m_subgraph)));
    } else if (fileName.endsWith(".svg")) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setResolution(logicalDpiY());
        svg.setViewBox(QRectF({}, all.size()));
        drawOn(svg);
    } else if (fileName.endsWith(".png")) {
        QImage image((all.size() * 2).toSize(), QImage::Format_RGB32);
        image.setDevicePixelRatio(2);
        drawOn(image);
        if (!image.save(&buffer, "PNG"))
            throw Failure("the picture could not be saved: it is too large for a PNG, so save it as SVG");
    } else {
        throw Failure("the name must end in .svg, .png or .dot");
    }
    writeFile(look::pathOf(fileName), buffer.data().toStdString(), m_workspace.document()->inputs->paths());
}

Index DagCanvas::boxAt(QPointF point) const
{
    for (Index box = 0; box < m_subgraph.boxes.size(); ++box) {
        QRectF area = rectOf(box);
        if (m_subgraph.boxes[box].shape == Shape::Frame)
            area.setHeight(fontMetrics().height() * m_scale);
        if (area.contains(point) && m_subgraph.boxes[box].op != none)
            return box;
    }
    return none;
}

void DagCanvas::zoom(double factor, QPointF pivot)
{
    const double scale = std::clamp(m_scale * factor, 0.1, 3.0);
    m_offset = pivot - (pivot - m_offset) * scale / m_scale;
    m_scale = scale;
    update();
}

void DagCanvas::wheelEvent(QWheelEvent* event)
{
    if (event->modifiers() & Qt::ControlModifier)
        return zoom(std::pow(1.2, event->angleDelta().y() / 120.0), event->position());
    m_offset +=
        QPointF(event->modifiers() & Qt::ShiftModifier ? event->angleDelta().transposed() : event->angleDelta()) / 2;
    update();
}

void DagCanvas::mousePressEvent(QMouseEvent* event)
{
    m_pointer = event->position();
    m_dragged = 0;
}

void DagCanvas::mouseMoveEvent(QMouseEvent* event)
{
    const QPointF moved = event->position() - std::exchange(m_pointer, event->position());
    m_dragged += moved.manhattanLength();
    m_offset += moved;
    update();
}

void DagCanvas::mouseReleaseEvent(QMouseEvent* event)
{
    if (const Index box = boxAt(event->position()); m_dragged < 4 && box != none && event->button() == Qt::LeftButton) {
        Q_EMIT clicked();
        m_workspace.selection().select({m_subgraph.boxes[box].op}, true);
    }
}

void DagCanvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    m_dragged = 4;
    if (const Index box = boxAt(event->position()); box != none)
        Q_EMIT activated(box);
}

void DagCanvas::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    const auto selected = std::ranges::find(m_subgraph.boxes, m_workspace.selection().current(), &Subgraph::Box::op);
    const bool isShown = selected != m_subgraph.boxes.end() && selected->op != none;
    const Index own = m_subgraph.find(m_workspace.selection().current());
    const Index current =
        own == none && isShown && isGrid() ? static_cast<Index>(selected - m_subgraph.boxes.begin()) : own;
    if (key == Qt::Key_W || key == Qt::Key_S) {
        zoom(key == Qt::Key_W ? 1.2 : 1 / 1.2, QRectF(rect()).center());
    } else if (key == Qt::Key_Home) {
        fit();
    } else if ((key == Qt::Key_Return || key == Qt::Key_Space) && current != none) {
        Q_EMIT activated(current);
    } else if (key >= Qt::Key_Left && key <= Qt::Key_Down) {
        // The nearest box in that direction.
        const QPointF way(key == Qt::Key_Left    ? -1
                          : key == Qt::Key_Right ? 1
                                                 : 0,
                          key == Qt::Key_Up     ? -1
                          : key == Qt::Key_Down ? 1
                                                : 0);
        std::pair<double, OpIndex> best(1e18, none);
        for (std::size_t box = 0; box < m_subgraph.boxes.size(); ++box) {
            const QPointF apart = current == none ? way * 2 : boxRect(box).center() - boxRect(current).center();
            if (m_subgraph.boxes[box].op != none && QPointF::dotProduct(apart, way) > 1)
                best = std::min(best, {apart.manhattanLength(), m_subgraph.boxes[box].op});
        }
        if (best.second != none)
            m_workspace.selection().select({best.second}, true);
    } else {
        QWidget::keyPressEvent(event);
    }
}

void DagCanvas::contextMenuEvent(QContextMenuEvent* event)
{
    const bool pointed = event->reason() == QContextMenuEvent::Mouse;
    const Index box = pointed ? boxAt(event->pos()) : none;
    if (box != none && m_subgraph.boxes[box].op != m_workspace.selection().current())
        m_workspace.selection().select({m_subgraph.boxes[box].op});
    Index arrow = none;
    for (Index at = 0; pointed && box == none && at < m_subgraph.arrows.size(); ++at) {
        if (QPainterPathStroker(QPen(Qt::black, 12))
                .createStroke(pathOf(m_layout.routes[at]))
                .contains((event->pos() - m_offset) / m_scale))
            arrow = at;
    }
    Q_EMIT menuRequested(event->globalPos(), arrow);
}

void DagCanvas::resizeEvent(QResizeEvent* /*event*/)
{
    fit();
    if (scaleToFit(focusBounds(), room().size()) < 1)
        Q_EMIT outgrown();
}

bool DagCanvas::event(QEvent* event)
{
    // Elsewhere in the window, these keys zoom the timeline.
    if (const auto* key = event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
        key && key->modifiers() == Qt::NoModifier && (key->key() == Qt::Key_W || key->key() == Qt::Key_S)) {
        event->accept();
        return true;
    }
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const Index box = boxAt(help->pos());
    QToolTip::showText(help->globalPos(), box == none ? QString() : look::opTip(*m_scene, m_subgraph.boxes[box].op),
                       this);
    return true;
}

} // namespace tracemend
