#include "views/timeline/TimelineView.h"

#include "core/graph/Neighbours.h"
#include "core/present/RelatedOps.h"
#include "views/actions/RepairActions.h"

#include <QAction>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <cmath>

namespace tracemend {
namespace {

/// Order within a track is plain to see. Of many launches, such as a graph's, the first in each stream gets an arrow.
std::vector<OpDependency> linksToDraw(const RankScene& scene, OpIndex op)
{
    std::vector<OpDependency> links = edgesAround(scene.untrimmed->graph, op);
    std::erase_if(links, [&](const OpDependency& link) {
        if (scene.op(link.from).isRoot() && !scene.op(link.to).onDevice())
            return true;
        if (scene.op(link.from).lane == scene.op(link.to).lane)
            return link.origin < EdgeOrigin::Stored || link.kind == EdgeKind::Call || scene.trace().graph.has_value();
        return shownKind(scene.model(), link) != link.kind;
    });
    constexpr std::ptrdiff_t fewLaunches = 6;
    if (std::ranges::count(links, EdgeKind::Launch, &OpDependency::kind) > fewLaunches) {
        std::set<LaneIndex> reached;
        std::erase_if(links, [&](const OpDependency& link) {
            return link.kind == EdgeKind::Launch && !reached.insert(scene.op(link.to).lane).second;
        });
    }
    links.resize(std::min<std::size_t>(links.size(), 100));
    return links;
}

} // namespace

TimelineView::TimelineView(Workspace& workspace, RepairActions& repairs) : m_workspace(workspace), m_repairs(repairs)
{
    setObjectName("timeline");
    setAccessibleName(tr("Timeline"));
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumSize(320, 140);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    connect(&workspace, &Workspace::replaced, this, [this] {
        m_painter.forgetNames();
        m_areaWorker.cancel();
        m_overlay = {.showsCriticalPath = m_overlay.showsCriticalPath, .colouring = m_overlay.colouring};
        m_fresh = m_workspace.comparedRanks().empty();
        if (m_fresh)
            m_layout.pinned = m_layout.collapsed = m_layout.hidden = {};
        setSearch(m_search);
    });
    connect(&workspace, &Workspace::changed, this, [this] {
        rebuild();
        findLinks();
    });
    connect(&workspace.selection(), &Selection::changed, this, &TimelineView::onSelection);
    connect(&workspace.selection(), &Selection::reviewChanged, this, &TimelineView::followReview);
    connect(&workspace.selection(), &Selection::timeRequested, this, &TimelineView::showTime);
    connect(&workspace.selection(), &Selection::pickChanged, this, [this] {
        viewport()->setCursor(m_workspace.selection().pickPrompt().isEmpty() ? Qt::ArrowCursor : Qt::CrossCursor);
    });
    connect(&workspace.selection(), &Selection::candidatesChanged, this, [this] {
        if (std::exchange(m_revealsCandidates, false) && !m_workspace.selection().candidates().empty())
            reveal();
        viewport()->update();
    });
}

void TimelineView::rebuild()
{
    const bool compares = !m_workspace.comparedRanks().empty();
    m_layout.labelWidth =
        fontMetrics().horizontalAdvance(compares ? "▾ rank 00: compute stream 000" : "▾ compute stream 000") + 12;
    m_layout.width = viewport()->width();
    m_layout.height = viewport()->height();
    m_layout.nameWidth = 4 * fontMetrics().averageCharWidth() + 5;
    m_layout.rebuild(m_workspace, fontMetrics().height());
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(m_layout.rowHeight());
    if (m_layout.hasTimes() && std::exchange(m_fresh, false)) {
        verticalScrollBar()->setValue(0);
        showAll();
        // Where the host trace covers a small part of the device trace, that part is what matters.
        const Model& model = m_workspace.scene()->model();
        const Nanos begin = model.graph.begin;
        const Nanos end = model.iterations->list.empty() ? noTime : model.iterations->list.back().end;
        if (begin != noTime && end > begin && end - begin < m_layout.length() / 4)
            showTime(begin, end);
    }
    setView(m_layout.begin(), m_layout.length());
}

void TimelineView::setView(Nanos begin, Nanos length)
{
    m_layout.setView(begin, length);
    m_layout.placeRows();
    verticalScrollBar()->setRange(
        0, std::max(0, TimelineLayout::headerHeight + m_layout.contentHeight() - viewport()->height()));
    viewport()->update();
}

void TimelineView::jumpTo(Nanos begin, Nanos length)
{
    m_layout.forgetTallRows();
    setView(begin, length);
}

void TimelineView::toggle(TimelineLayout::Keys& keys, std::pair<int, LaneIndex> key)
{
    if (keys.erase(key) == 0)
        keys.insert(key);
    rebuild();
}

void TimelineView::showTime(Nanos begin, Nanos end)
{
    const Nanos margin = (end - begin) / 12;
    jumpTo(begin - margin, end - begin + 2 * margin);
}

void TimelineView::showAll()
{
    showTime(m_layout.wholeBegin(), m_layout.wholeEnd());
}

void TimelineView::focusSelection()
{
    if (m_overlay.area)
        return showTime(m_overlay.area->first, m_overlay.area->second);
    if (m_workspace.selection().current() == none || !m_layout.hasTimes())
        return;
    const Nanos start = m_workspace.scene()->timeOf(m_workspace.selection().current());
    const Nanos length =
        std::max(m_workspace.scene()->drawn(m_workspace.selection().current()).duration, 2 * microsecond);
    showTime(start - length / 2, start + length + length / 2);
}

void TimelineView::markSelection()
{
    std::optional<std::pair<Nanos, Nanos>> range = m_overlay.area;
    if (const OpIndex op = m_workspace.selection().current();
        !range && op != none && m_workspace.scene()->drawn(op).timed())
        range = {m_workspace.scene()->drawn(op).start, m_workspace.scene()->drawn(op).end()};
    if (!range)
        m_overlay.bookmarks.clear();
    else if (std::erase(m_overlay.bookmarks, *range) == 0)
        m_overlay.bookmarks.push_back(*range);
    viewport()->update();
}

void TimelineView::setSearch(const QString& text)
{
    m_search = text;
    m_overlay.matches.clear();
    const std::string wanted = lowerCase(text.toStdString());
    if (m_workspace.scene() && !wanted.empty() && !parseInteger(wanted)) {
        const Names& names = m_workspace.scene()->trace().names;
        for (NameId name{0}; name < names.size(); ++name)
            m_overlay.matches.push_back(contains(lowerCase(names[name]), wanted));
    }
    viewport()->update();
}

void TimelineView::setShowsCriticalPath(bool shown)
{
    m_overlay.showsCriticalPath = shown;
    viewport()->update();
}

void TimelineView::setShowsPython(bool shown)
{
    m_layout.showsFrames = shown;
    m_layout.forgetTallRows();
    rebuild();
}

void TimelineView::setColouring(look::ColourBy colouring)
{
    m_overlay.colouring = colouring;
    viewport()->update();
}

void TimelineView::setTrackFilter(const QString& text)
{
    m_layout.filter = text;
    rebuild();
}

void TimelineView::setTrackHidden(LaneIndex lane, bool hidden)
{
    if (hidden != m_layout.hidden.contains({m_workspace.rank(), lane}))
        toggle(m_layout.hidden, {m_workspace.rank(), lane});
}

void TimelineView::trimToArea()
{
    if (m_workspace.scene()->times.source != TimeSource::Recorded) {
        m_workspace.notify(tr("This input has no times of its own, so it can only be trimmed by iterations."));
        return;
    }
    if (!m_overlay.area) {
        m_workspace.notify(tr("Drag over a stretch of the timeline first."));
        return;
    }
    const std::pair times(std::max<Nanos>(m_overlay.area->first, 0), m_overlay.area->second);
    m_workspace.apply({makeTrim({m_workspace.scene()->model().state.trim.annotation, std::nullopt, times})});
    m_workspace.selection().select({});
}

void TimelineView::onSelection(bool reveals)
{
    const std::vector<OpIndex>& selection = *m_workspace.selection().ops();
    m_overlay.selected = selection.size() > 1 ? flagsOf(selection) : std::vector<bool>();
    m_overlay.related.clear();
    m_overlay.area.reset();
    m_overlay.links.clear();
    findLinks();
    m_revealsCandidates = reveals;
    if (reveals)
        reveal();
    viewport()->update();
}

std::vector<bool> TimelineView::flagsOf(const std::vector<OpIndex>& ops) const
{
    std::vector<bool> flags(ops.empty() ? 0 : m_workspace.scene()->marks.size());
    for (const OpIndex op : ops)
        flags[op] = true;
    return flags;
}

void TimelineView::findLinks()
{
    const Selection& selection = m_workspace.selection();
    if (selection.ops()->size() != 1 && selection.call() == none)
        return m_linkWorker.cancel();
    m_linkWorker.start([this, scene = m_workspace.scene(), op = selection.current(), call = selection.call(),
                        compares = !m_workspace.comparedRanks().empty()](Progress& progress) {
        std::vector<OpDependency> links;
        std::vector<OpIndex> related;
        if (call != none) {
            related = launchedBy(scene->model(), call);
        } else {
            links = linksToDraw(*scene, op);
            const bool isTransfer = compares && !scene->model().state.commsOf(op).empty();
            related = isTransfer ? leadingUpTo(scene->model(), op, progress) : launchedUnder(scene->model(), op);
        }
        return [this, links, related] {
            m_overlay.links = links;
            m_overlay.related = flagsOf(related);
            viewport()->update();
        };
    });
}

void TimelineView::followReview()
{
    std::vector<OpIndex> changed;
    if (const ReviewPtr& review = m_workspace.selection().review())
        std::ranges::transform(review->changes(), std::back_inserter(changed), &Review::Change::op);
    m_overlay.reviewed = flagsOf(changed);
    viewport()->update();
}

bool TimelineView::revealTransfer()
{
    const OpIndex op = m_workspace.selection().current();
    const auto [transfer, party] = findAttendance(m_workspace.document()->verdict, m_workspace.rank(), op);
    if (m_workspace.comparedRanks().empty() || !transfer || transfer->start == noTime)
        return false;
    const Op& own = m_workspace.scene()->op(op);
    const Nanos begin = own.start + transfer->waits[party] - std::ranges::max(transfer->waits);
    showTime(begin, std::max(own.end(), begin + 10 * microsecond));
    verticalScrollBar()->setValue(0);
    return true;
}

void TimelineView::reveal()
{
    const OpIndex op = m_workspace.selection().current();
    if (op == none || !m_layout.hasTimes() || revealTransfer())
        return;
    const RankScene& scene = *m_workspace.scene();
    Nanos begin = scene.timeOf(op);
    Nanos end = begin + scene.drawn(op).duration;
    for (std::size_t at = 0; at < std::min<std::size_t>(m_workspace.selection().candidates().size(), 3); ++at) {
        begin = std::min(begin, scene.timeOf(m_workspace.selection().candidates()[at].op));
        end = std::max(end, scene.timeOf(m_workspace.selection().candidates()[at].op));
    }
    const Nanos length = std::max(end - begin, 10 * microsecond);
    if (length > m_layout.length())
        showTime(begin, end);
    else if (static_cast<double>(length) < 20 * m_layout.nanosPerPixel())
        jumpTo(begin - 7 * length, 15 * length);
    else if (begin < m_layout.begin() || end > m_layout.begin() + m_layout.length())
        jumpTo(begin + length / 2 - m_layout.length() / 2, m_layout.length());
    const QRectF box = m_layout.rectOf(m_workspace.rank(), op);
    if (!box.isNull() && box.bottom() + 10 > viewport()->height())
        verticalScrollBar()->setValue(m_layout.scroll + static_cast<int>(box.bottom()) + 10 - viewport()->height());
    else if (!box.isNull() && box.top() < m_layout.pinnedBottom() && !m_layout.bandOf(m_workspace.rank(), op)->pinned)
        verticalScrollBar()->setValue(m_layout.scroll + static_cast<int>(box.top()) - m_layout.pinnedBottom() - 14);
    viewport()->update();
}

void TimelineView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    m_painter.paint(painter, palette(), viewport()->height());
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/)
{
    rebuild();
}

void TimelineView::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    m_layout.scroll = verticalScrollBar()->value();
    viewport()->update();
}

void TimelineView::zoom(double factor, double x)
{
    const Nanos pivot = m_layout.timeAt(x);
    const auto scaled = [factor](Nanos length) { return static_cast<Nanos>(static_cast<double>(length) * factor); };
    if (scaled(m_layout.length()) >= 200)
        setView(pivot - scaled(pivot - m_layout.begin()), scaled(m_layout.length()));
}

void TimelineView::pan(double pixels)
{
    setView(m_layout.begin() + static_cast<Nanos>(pixels * m_layout.nanosPerPixel()), m_layout.length());
}

void TimelineView::stepZoom(bool in)
{
    const bool pointing = viewport()->underMouse() && m_pointer.x() > m_layout.labelWidth;
    zoom(in ? 1 / 1.3 : 1.3, pointing ? m_pointer.x() : (m_layout.labelWidth + m_layout.width) / 2.0);
}

void TimelineView::stepPan(bool forwards)
{
    pan((forwards ? 0.1 : -0.1) * m_layout.width);
}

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
    if (hit.band && point.x() < m_layout.labelWidth) {
        toggle(m_layout.collapsed, hit.band->key());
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
    std::vector<LaneIndex> lanes;
    const auto [first, last] = m_overlay.areaBands;
    for (std::size_t at = first; at <= last && at < m_layout.bands().size(); ++at) {
        if (const TimelineLayout::Band& band = m_layout.bands()[at];
            band.lane != none && band.key().first == m_workspace.rank())
            lanes.push_back(band.lane);
    }
    m_areaWorker.start([this, scene = m_workspace.scene(), lanes, area = *m_overlay.area](Progress&) {
        return [this, area,
                ops = std::make_shared<std::vector<OpIndex>>(opsInArea(*scene, lanes, area.first, area.second))] {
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
    if (hit.slice && hit.kind == Row::Kind::Ops)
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
