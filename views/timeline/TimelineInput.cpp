// What the keys and the mouse do in the timeline.

#include "core/base/Format.h"
#include "core/present/OpTable.h"
#include "views/actions/RepairActions.h"
#include "views/timeline/TimelineView.h"

#include <QAction>
#include <QKeyEvent>
#include <QScrollBar>
#include <QToolTip>

#include <cmath>

namespace tracemend {

void TimelineView::keyPressEvent(QKeyEvent* event)
{
    const int key = event->modifiers() & (Qt::ControlModifier | Qt::AltModifier) ? 0 : event->key();
    if (key == Qt::Key_BracketLeft || key == Qt::Key_BracketRight)
        followLink(key == Qt::Key_BracketRight);
    else if (key == Qt::Key_Comma || key == Qt::Key_Left || key == Qt::Key_Period || key == Qt::Key_Right)
        stepInRow(key == Qt::Key_Comma || key == Qt::Key_Left ? -1 : 1);
    else if (key == Qt::Key_Up || key == Qt::Key_Down)
        stepToRow(key == Qt::Key_Up ? -1 : 1);
    else if (key == Qt::Key_Home)
        showAll();
    else
        QAbstractScrollArea::keyPressEvent(event);
}

void TimelineView::followLink(bool forwards)
{
    const auto link = std::ranges::find(m_overlay.links, m_workspace.selection().current(),
                                        forwards ? &OpDependency::from : &OpDependency::to);
    if (link != m_overlay.links.end())
        m_workspace.selection().select({forwards ? link->to : link->from}, true);
}

void TimelineView::stepInRow(int step)
{
    const OpIndex op = m_workspace.selection().current();
    const TimelineLayout::Band* band = op == none ? nullptr : m_layout.bandOf(m_workspace.rank(), op);
    if (!band)
        return stepToRow(1);
    const auto [row, at] = TimelineLayout::find(*band, op);
    if (const Index next = at + static_cast<Index>(step); row && next < row->size())
        m_workspace.selection().select({row->slice(band->scene->drawnState(), next).op}, true);
}

void TimelineView::stepToRow(int step)
{
    const OpIndex op = m_workspace.selection().current();
    const TimelineLayout::Band* band = op == none ? nullptr : m_layout.bandOf(m_workspace.rank(), op);
    std::vector<const Row*> rows;
    for (const TimelineLayout::Band& each : m_layout.bands()) {
        if (each.key().first == m_workspace.rank())
            std::ranges::copy_if(each.rows, std::back_inserter(rows),
                                 [](const Row* row) { return row->kind() == Row::Kind::Ops; });
    }
    const auto here = std::ranges::find(rows, band ? TimelineLayout::find(*band, op).first : nullptr);
    const std::ptrdiff_t next = here == rows.end() ? 0 : here - rows.begin() + step;
    if (next < 0 || next >= std::ssize(rows))
        return;
    const Repaired& state = m_workspace.scene()->drawnState();
    const Row& row = *rows[static_cast<std::size_t>(next)];
    const Index at = row.firstReaching(state, here == rows.end() ? m_layout.begin() : state.ops[op].start + 1);
    m_workspace.selection().select({row.slice(state, std::min(at, row.size() - 1)).op}, true);
}

void TimelineView::wheelEvent(QWheelEvent* event)
{
    const QPoint delta = event->angleDelta();
    if (event->modifiers() & Qt::ControlModifier)
        zoom(std::pow(1.3, -delta.y() / 120.0), event->position().x());
    else if (event->modifiers() & Qt::ShiftModifier || std::abs(delta.x()) > std::abs(delta.y()))
        pan(-(delta.x() + delta.y()) / 1.5);
    else
        QAbstractScrollArea::wheelEvent(event);
}

void TimelineView::mousePressEvent(QMouseEvent* event)
{
    m_pressed = m_pointer = event->position().toPoint();
    if (!m_layout.hasTimes() || m_layout.bands().empty())
        return;
    if (event->button() == Qt::MiddleButton ||
        (event->button() == Qt::LeftButton && event->modifiers() & Qt::ShiftModifier)) {
        m_drag = Drag::Pan;
    } else if (event->button() == Qt::LeftButton) {
        m_drag = m_pressed.y() < TimelineLayout::overviewHeight && m_pressed.x() > m_layout.labelWidth ? Drag::Overview
                                                                                                       : Drag::Pending;
        mouseMoveEvent(event);
    }
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    const QPoint point = event->position().toPoint();
    const QPoint moved = point - std::exchange(m_pointer, point);
    if (m_drag == Drag::Pending && std::abs(point.x() - m_pressed.x()) > 4 && m_pressed.x() >= m_layout.labelWidth)
        m_drag = Drag::Area;
    if (m_drag == Drag::Pan) {
        pan(-moved.x());
        verticalScrollBar()->setValue(m_layout.scroll - moved.y());
    } else if (m_drag == Drag::Overview) {
        const double share = std::clamp(
            static_cast<double>(point.x() - m_layout.labelWidth) / (m_layout.width - m_layout.labelWidth), 0.0, 1.0);
        setView(m_layout.wholeBegin() +
                    static_cast<Nanos>(share * static_cast<double>(m_layout.wholeEnd() - m_layout.wholeBegin())) -
                    m_layout.length() / 2,
                m_layout.length());
    } else if (m_drag == Drag::Area) {
        m_overlay.area = {m_layout.timeAt(std::max(m_layout.labelWidth, std::min(m_pressed.x(), point.x()))),
                          m_layout.timeAt(std::max(m_pressed.x(), point.x()))};
        // A drag in the ruler takes every track.
        m_overlay.areaBands = m_pressed.y() < TimelineLayout::headerHeight
                                  ? std::pair(std::size_t{0}, m_layout.bands().size() - 1)
                                  : std::pair(m_layout.bandNear(std::min(m_pressed.y(), point.y())),
                                              m_layout.bandNear(std::max(m_pressed.y(), point.y())));
        viewport()->update();
    }
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event)
{
    const Drag drag = std::exchange(m_drag, Drag::None);
    if (drag == Drag::Area && m_overlay.area)
        selectArea();
    else if (drag == Drag::Pending)
        click(m_pressed, event->modifiers());
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (event->position().x() > m_layout.labelWidth)
        focusSelection();
    else
        mousePressEvent(event);
}

void TimelineView::click(QPoint point, Qt::KeyboardModifiers modifiers)
{
    const TimelineLayout::Hit hit = m_layout.hitAt(point);
    if (hit.band && hit.band->foldsQuietThreads) {
        m_layout.showsQuietThreads = !m_layout.showsQuietThreads;
        rebuild();
    } else if (hit.band && point.x() < m_layout.labelWidth) {
        toggle(m_layout.collapsed, hit.band->key());
    } else if (hit.slice && hit.band->other) {
        // Only a prediction has the ops of the document.
        const ScenePtr own = m_workspace.document()->scene(hit.band->other->beside);
        if (hit.slice->op != none && own->model().trace == hit.band->scene->model().trace)
            m_workspace.selectInRank(hit.band->other->beside, hit.slice->op);
    } else if (hit.slice && hit.slice->call != none && hit.band->key().first == m_workspace.rank()) {
        m_workspace.selection().selectCall(hit.slice->call);
    } else if (!hit.slice || hit.slice->op == none) {
        m_workspace.selection().select({});
    } else if (modifiers & Qt::ControlModifier && hit.band->key().first == m_workspace.rank()) {
        std::vector<OpIndex> ops = *m_workspace.selection().ops();
        if (std::erase(ops, hit.slice->op) == 0)
            ops.push_back(hit.slice->op);
        m_workspace.selection().select(std::move(ops));
    } else {
        m_workspace.selectInRank(hit.band->key().first, hit.slice->op);
    }
}

void TimelineView::selectArea()
{
    std::vector<TrackIndex> tracks;
    const auto [first, last] = m_overlay.areaBands;
    for (std::size_t at = first; at <= last && at < m_layout.bands().size(); ++at) {
        if (const TimelineLayout::Band& band = m_layout.bands()[at];
            band.track != none && band.key().first == m_workspace.rank())
            tracks.push_back(band.track);
    }
    m_areaWorker.start([this, scene = m_workspace.scene(), tracks, area = *m_overlay.area](Progress&) {
        return [this, area,
                ops = std::make_shared<std::vector<OpIndex>>(opsInArea(*scene, tracks, area.first, area.second))] {
            m_workspace.selection().select(std::move(*ops));
            m_overlay.area = area;
        };
    });
}

void TimelineView::contextMenuEvent(QContextMenuEvent* event)
{
    const TimelineLayout::Hit hit =
        event->reason() == QContextMenuEvent::Mouse ? m_layout.hitAt(event->pos()) : TimelineLayout::Hit();
    const OpIndex op = hit.slice && hit.band->key().first == m_workspace.rank() ? hit.slice->op : none;
    if (op != none && std::ranges::count(*m_workspace.selection().ops(), op) == 0)
        m_workspace.selection().select({op});
    QList<QAction*> first;
    const auto add = [&](const QString& text, const std::function<void()>& run) {
        first.push_back(new QAction(text));
        connect(first.back(), &QAction::triggered, this, run);
    };
    if (m_overlay.area)
        add(tr("&Keep Only This Range"), [this] { trimToArea(); });
    if (const TimelineLayout::Band* band =
            hit.band || m_workspace.selection().current() == none
                ? hit.band
                : m_layout.bandOf(m_workspace.rank(), m_workspace.selection().current())) {
        add(band->pinned ? tr("Un&pin Track") : tr("&Pin Track"),
            [this, key = band->key()] { toggle(m_layout.pinned, key); });
        add(tr("&Hide Track"), [this, key = band->key()] { toggle(m_layout.hidden, key); });
    }
    m_repairs.popUp(event->globalPos(), first);
}

bool TimelineView::viewportEvent(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const TimelineLayout::Hit hit = m_layout.hitAt(help->pos());
    QString tip;
    if (hit.slice && hit.kind == Row::Kind::Ops && !hit.band->other)
        tip = look::opTip(*hit.band->scene, hit.slice->op);
    else if (hit.slice)
        tip = look::plainTip(look::text(shortened(hit.band->scene->trace().names[hit.slice->name], 300) + '\n' +
                                        durationText(hit.slice->end - hit.slice->start)));
    else if (hit.band && help->pos().x() < m_layout.labelWidth)
        tip = look::plainTip(hit.band->label + tr("\nClick to fold; right-click to pin or hide"));
    QToolTip::showText(help->globalPos(), tip, viewport());
    return true;
}

} // namespace tracemend
