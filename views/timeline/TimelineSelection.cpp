// How the timeline marks the selection and brings it into view.

#include "core/graph/Neighbours.h"
#include "core/present/RelatedOps.h"
#include "views/timeline/TimelineView.h"

#include <QScrollBar>

namespace tracemend {
namespace {

/// Order within a track is plain to see. Of many launches, such as a graph's, the first in each stream gets an arrow.
std::vector<OpDependency> linksToDraw(const RankScene& scene, OpIndex op)
{
    std::vector<OpDependency> links = edgesAround(scene.untrimmed->graph, op);
    std::erase_if(links, [&](const OpDependency& link) {
        if (scene.op(link.from).isRoot() && !scene.op(link.to).onDevice())
            return true;
        if (scene.op(link.from).track == scene.op(link.to).track)
            return link.origin < EdgeOrigin::Stored || link.kind == EdgeKind::Call || scene.trace().graph.has_value();
        return shownKind(scene.model(), link) != link.kind;
    });
    constexpr std::ptrdiff_t fewLaunches = 6;
    if (std::ranges::count(links, EdgeKind::Launch, &OpDependency::kind) > fewLaunches) {
        std::set<TrackIndex> reached;
        std::erase_if(links, [&](const OpDependency& link) {
            return link.kind == EdgeKind::Launch && !reached.insert(scene.op(link.to).track).second;
        });
    }
    links.resize(std::min<std::size_t>(links.size(), 100));
    return links;
}

} // namespace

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
    const auto [transfer, participant] = findAttendance(m_workspace.document()->diagnostics, m_workspace.rank(), op);
    if (m_workspace.comparedRanks().empty() || !transfer || transfer->start == noTime)
        return false;
    const Op& own = m_workspace.scene()->op(op);
    const Nanos begin = own.start + transfer->waits[participant] - std::ranges::max(transfer->waits);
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
    if (const TrackIndex track = scene.op(op).track;
        track != none && scene.roles[track].isQuiet && !m_layout.bandOf(m_workspace.rank(), op)) {
        m_layout.showsQuietThreads = true;
        rebuild();
    }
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

} // namespace tracemend
