#include "views/timeline/TimelineView.h"

#include "core/base/Numbers.h"

#include <QPainter>
#include <QScrollBar>

namespace tracemend {

namespace {

/// From when the host begins the first until the device has ended the last.
std::pair<Nanos, Nanos> spanOfSteps(const Model& model)
{
    std::pair span(model.graph.begin == noTime ? maxTime : model.graph.begin, noTime);
    for (const Step& step : model.steps)
        span.second = std::max(span.second, step.end);
    return span;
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
        if (m_fresh) {
            m_layout.pinned = m_layout.collapsed = m_layout.hidden = {};
            m_layout.showsQuietThreads = false;
        }
        setSearch(m_search);
    });
    connect(&workspace, &Workspace::changed, this, [this] {
        rebuild();
        findLinks();
    });
    connect(&workspace, &Workspace::otherRunChanged, this, [this] {
        m_painter.forgetNames();
        rebuild();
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
    m_layout.width = viewport()->width();
    m_layout.height = viewport()->height();
    m_layout.nameWidth = 4 * fontMetrics().averageCharWidth() + 5;
    m_layout.rebuild(m_workspace, fontMetrics().height());
    m_layout.labelWidth = fontMetrics().horizontalAdvance("▾ compute stream 00") + 12;
    for (const TimelineBand& band : m_layout.bands())
        m_layout.labelWidth = std::max(
            m_layout.labelWidth, fontMetrics().horizontalAdvance("▾ " + band.label.left(30) + ' ' + band.run) + 12);
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(m_layout.rowHeight());
    if (m_layout.hasTimes() && std::exchange(m_fresh, false)) {
        verticalScrollBar()->setValue(0);
        showAll();
        // Where the steps are a small part of the device trace, or all that is open, they are what matters.
        const auto [begin, end] = spanOfSteps(m_workspace.scene()->model());
        if (end > begin && (end - begin < m_layout.length() / 4 || m_workspace.scene()->trace().excerpt))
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

void TimelineView::toggle(TimelineLayout::Keys& keys, std::pair<int, TrackIndex> key)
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

void TimelineView::setTrackHidden(TrackIndex track, bool hidden)
{
    if (hidden != m_layout.hidden.contains({m_workspace.rank(), track}))
        toggle(m_layout.hidden, {m_workspace.rank(), track});
}

void TimelineView::trimToArea()
{
    if (m_workspace.scene()->times.source != TimeSource::Recorded) {
        m_workspace.notify(tr("This input has no times of its own, so it can only be trimmed by iterations."));
        return;
    }
    if (!m_overlay.area) {
        m_workspace.notify(tr("Drag over an interval of the timeline first."));
        return;
    }
    const std::pair times(std::max<Nanos>(m_overlay.area->first, 0), m_overlay.area->second);
    m_workspace.apply({makeTrim({m_workspace.scene()->model().state.trim.annotation, std::nullopt, times})});
    m_workspace.selection().select({});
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

} // namespace tracemend
