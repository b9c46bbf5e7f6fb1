#include "views/links/LinksCanvas.h"

#include "views/common/Look.h"

#include <QMouseEvent>
#include <QToolTip>

#include <cmath>

namespace tracemend {

LinksCanvas::LinksCanvas(Workspace& workspace) : m_workspace(workspace)
{
    setObjectName("links");
    setAccessibleName(tr("Links between the host trace and the device trace"));
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(320, 4 * rowHeight() + 30);
    connect(&workspace.selection(), &Selection::changed, this, qOverload<>(&QWidget::update));
}

void LinksCanvas::present(ScenePtr scene, std::shared_ptr<const LinkMap> map)
{
    const bool isSameTrace = scene && m_scene && &scene->trace() == &m_scene->trace();
    m_scene = std::move(scene);
    m_map = std::move(map);
    if (!isSameTrace)
        showAll();
    update();
}

void LinksCanvas::showAll()
{
    setView(0, std::numeric_limits<Index>::max());
}

void LinksCanvas::setView(double begin, double length)
{
    if (!m_map)
        return;
    const auto extent = [this](std::int64_t shift) {
        return std::pair<double, double>(std::min<std::int64_t>(0, shift),
                                         std::max(std::ssize(m_map->device.ops), shift + std::ssize(m_map->host.ops)));
    };
    const auto [wholeBegin, wholeEnd] = extent(m_map->hostShift);
    const double whole = std::max(wholeEnd - wholeBegin, 4.0);
    m_length = std::clamp(length, 4.0, whole);
    m_begin = begin;
    if (m_length == whole)
        m_shift = m_map->hostShift;
    else
        alignAtCentre();
    const auto [first, end] = extent(m_shift);
    m_begin = std::max(std::min(begin, end - m_length), first);
    update();
}

/// The two traces drift apart wherever one has more operators, so the host trace follows the match in the middle.
void LinksCanvas::alignAtCentre()
{
    constexpr Index farthest = 2000;
    const auto [first, end] = visible(Side::Device);
    const Index centre = first + (end - first) / 2;
    for (Index distance = 0; distance < std::min((end - first) / 2, farthest); ++distance) {
        for (const Index place : {centre + distance, centre - distance}) {
            if (const Index partner = placeOf(Side::Host, m_map->device.ops[place]); partner != none) {
                m_shift = std::int64_t{place} - partner;
                return;
            }
        }
    }
}

Index LinksCanvas::placeOf(Side side, OpIndex op) const
{
    return op < sideOf(side).placeOf.size() ? sideOf(side).placeOf[op] : Index(none);
}

std::optional<double> LinksCanvas::positionOf(OpIndex op) const
{
    if (!m_map || op == none)
        return std::nullopt;
    for (const Side side : {Side::Device, Side::Host}) {
        if (const Index place = placeOf(side, op); place != none)
            return place + shiftOf(side);
    }
    const Op& subject = m_scene->op(op);
    if (subject.onDevice() && subject.parent != none && placeOf(Side::Device, subject.parent) != none)
        return placeOf(Side::Device, subject.parent);
    const Nanos time = m_scene->timeOf(op);
    return time == noTime ? std::nullopt : std::optional<double>(m_map->placeAt(*m_scene, time));
}

void LinksCanvas::zoomTo(OpIndex op)
{
    constexpr double pixelsForAName = 70;
    const double length = (width() - m_labelWidth) / pixelsForAName;
    // The first move may align the host trace anew, and so move an op that only it has.
    for (int move = 0; move < 2 && positionOf(op); ++move)
        setView(*positionOf(op) + 0.5 - length / 2, length);
}

void LinksCanvas::keepInView(OpIndex op)
{
    if (const auto position = positionOf(op); position && (*position < m_begin || *position + 1 > m_begin + m_length))
        setView(*position - m_length / 2, m_length);
}

std::pair<Index, Index> LinksCanvas::visible(Side side) const
{
    const auto bounded = [&](double position) {
        return static_cast<Index>(
            std::clamp(position - shiftOf(side), 0.0, static_cast<double>(sideOf(side).ops.size())));
    };
    return {bounded(m_begin), bounded(m_begin + m_length + 1)};
}

QRectF LinksCanvas::rectOf(Side side, Index first, Index end) const
{
    const auto xOf = [&](Index place) {
        return std::clamp(m_labelWidth + (place + shiftOf(side) - m_begin) * pixelsPerPlace(), -1e5, 1e5);
    };
    const double top = side == Side::Host ? rowHeight() + 2 : height() - 2 * rowHeight() - 2;
    return {xOf(first), top, xOf(end) - xOf(first), static_cast<double>(rowHeight())};
}

OpIndex LinksCanvas::opAt(QPointF point) const
{
    if (!m_map || point.x() < m_labelWidth)
        return none;
    const Side side = point.y() < height() / 2.0 ? Side::Host : Side::Device;
    const double place = m_begin + (point.x() - m_labelWidth) / pixelsPerPlace() - shiftOf(side);
    return place >= 0 && place < static_cast<double>(sideOf(side).ops.size())
               ? sideOf(side).ops[static_cast<Index>(place)]
               : none;
}

void LinksCanvas::zoom(double factor, double x)
{
    const double before = (x - m_labelWidth) / pixelsPerPlace();
    const double length = std::max(m_length * factor, 4.0);
    setView(m_begin + before - before * length / m_length, length);
}

void LinksCanvas::wheelEvent(QWheelEvent* event)
{
    zoom(std::pow(1.5, -event->angleDelta().y() / 120.0), event->position().x());
}

void LinksCanvas::mousePressEvent(QMouseEvent* event)
{
    m_pointer = event->position();
    m_dragged = 0;
}

void LinksCanvas::mouseMoveEvent(QMouseEvent* event)
{
    const double moved = event->position().x() - m_pointer.x();
    m_pointer = event->position();
    m_dragged += std::abs(moved);
    setView(m_begin - moved / pixelsPerPlace(), m_length);
}

void LinksCanvas::mouseReleaseEvent(QMouseEvent* event)
{
    if (const OpIndex op = opAt(event->position()); op != none && m_dragged < 4)
        m_workspace.selection().select({op}, true);
}

void LinksCanvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    m_dragged = 4;
    zoomTo(opAt(event->position()));
}

void LinksCanvas::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    if (key == Qt::Key_W || key == Qt::Key_S)
        zoom(key == Qt::Key_W ? 1 / 1.5 : 1.5, (m_labelWidth + width()) / 2.0);
    else if (key == Qt::Key_A || key == Qt::Key_D)
        setView(m_begin + (key == Qt::Key_A ? -0.1 : 0.1) * m_length, m_length);
    else if (key == Qt::Key_F)
        zoomTo(m_workspace.selection().current());
    else if (key == Qt::Key_Home)
        showAll();
    else
        QWidget::keyPressEvent(event);
}

bool LinksCanvas::event(QEvent* event)
{
    if (event->type() == QEvent::FontChange)
        m_labelWidth = measureLabels();
    // Elsewhere in the window, these keys move the timeline.
    if (event->type() == QEvent::ShortcutOverride) {
        const auto* key = static_cast<QKeyEvent*>(event);
        const std::array own{Qt::Key_W, Qt::Key_S, Qt::Key_A, Qt::Key_D, Qt::Key_F};
        event->setAccepted(key->modifiers() == Qt::NoModifier && std::ranges::count(own, key->key()) > 0);
        return true;
    }
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const OpIndex op = opAt(help->pos());
    QToolTip::showText(help->globalPos(), op == none ? QString() : look::opTip(*m_scene, op), this);
    return true;
}

} // namespace tracemend
