#include "views/timeline/TimelineLayout.h"

namespace tracemend {

void TimelineLayout::rebuild(const Workspace& workspace, int textHeight)
{
    m_bands.clear();
    m_wholeBegin = m_wholeEnd = noTime;
    m_rowHeight = textHeight + 2;
    m_otherRun = workspace.otherRun();
    if (!workspace.scene())
        return;
    m_bands = listBands(workspace, {showsFrames, showsQuietThreads || !filter.isEmpty()});
    for (Band& band : m_bands) {
        if (const TimelineRows& rows = band.scene->timeline; rows.begin != noTime) {
            m_wholeBegin = std::min(hasTimes() ? m_wholeBegin : maxTime, rows.begin + band.offset);
            m_wholeEnd = std::max({m_wholeEnd, rows.end + band.offset, m_wholeBegin + microsecond});
        }
        if (band.foldsQuietThreads)
            continue;
        band.pinned = pinned.contains(band.key());
        band.collapsed = collapsed.contains(band.key());
        if (band.collapsed)
            std::erase_if(band.rows, [](const Row* row) { return row->kind() == Row::Kind::Spans; });
        band.rows.resize(band.collapsed ? std::min<std::size_t>(band.rows.size(), 1) : band.rows.size());
    }
    std::erase_if(m_bands, [&](const Band& band) {
        return hidden.contains(band.key()) || !band.label.contains(filter, Qt::CaseInsensitive);
    });
    std::stable_partition(m_bands.begin(), m_bands.end(), std::mem_fn(&Band::pinned));
    stackBands(false);
}

bool TimelineLayout::showsName(const Band& band, const Row& row) const
{
    // A slice that is wide enough covers one of these times.
    const Repaired& state = band.scene->drawnState();
    const Nanos wide = std::max<Nanos>(1, static_cast<Nanos>(nameWidth * nanosPerPixel()));
    const Nanos begin = m_begin - band.offset;
    for (Nanos time = begin + wide / 2; time < begin + m_length; time += wide) {
        const Index at = row.firstReaching(state, time);
        if (at == row.size())
            break;
        if (const Slice slice = row.slice(state, at); slice.start <= time && slice.end - slice.start >= wide)
            return true;
    }
    return false;
}

void TimelineLayout::stackBands(bool thins)
{
    int top = 0;
    for (Band& band : m_bands) {
        const Track* track = band.track == none ? nullptr : &band.scene->trace().tracks[band.track];
        band.rowTops.assign(1, band.markers->empty() ? 2 : markerHeight);
        for (std::size_t row = 0; row < band.rows.size(); ++row) {
            const bool isStream = track && track->isStream;
            const bool isSpans = band.rows[row]->kind() == Row::Kind::Spans;
            const bool isTopOfStream =
                isStream && !isSpans && (row == 0 || band.rows[row - 1]->kind() == Row::Kind::Spans);
            const bool mayBeThin =
                thins && band.rows.size() > 1 && !isTopOfStream && !m_tallRows.contains({band.key(), row});
            // The busiest stream names the steps, and the others only show where they begin and end.
            const bool isPlainSteps = isSpans && isStream && !band.scene->roles[band.track].isMain;
            const bool thin = isPlainSteps || (mayBeThin && !showsName(band, *band.rows[row]));
            if (mayBeThin && !thin)
                m_tallRows.emplace(band.key(), row);
            band.rowTops.push_back(band.rowTops.back() + (thin ? thinRowHeight : m_rowHeight));
        }
        const int labelLines = track && track->process != 0 ? 2 : 1;
        const int hintLines = band.hasFrames && !showsFrames && band.rows.size() > 1 ? 2 : 0;
        band.top = top;
        top += band.height = std::max(band.rowTops.back() + 1, (labelLines + hintLines) * m_rowHeight + 3);
    }
}

void TimelineLayout::placeRows()
{
    stackBands(false);
    if (hasTimes() && headerHeight + contentHeight() > height)
        stackBands(true);
}

std::size_t TimelineLayout::bandNear(int y) const
{
    const auto found = std::find_if(m_bands.begin(), m_bands.end() - 1,
                                    [&](const Band& band) { return y < topOf(band) + band.height; });
    return static_cast<std::size_t>(found - m_bands.begin());
}

int TimelineLayout::pinnedBottom() const
{
    const auto loose = std::ranges::find(m_bands, false, &Band::pinned);
    return headerHeight + (loose == m_bands.end() ? contentHeight() : loose->top);
}

void TimelineLayout::setView(Nanos begin, Nanos length)
{
    if (!hasTimes())
        return;
    const Nanos whole = m_wholeEnd - m_wholeBegin;
    m_length = std::clamp<Nanos>(length, 200, whole + whole / 25);
    const Nanos margin = std::max((m_length - whole + 1) / 2, std::min(whole / 50, m_length / 12));
    m_begin = std::clamp(begin, m_wholeBegin - margin, m_wholeEnd + margin - m_length);
}

TimelineLayout::Hit TimelineLayout::hitAt(QPoint point) const
{
    const auto band = std::ranges::find_if(
        m_bands, [&](const Band& each) { return point.y() >= topOf(each) && point.y() < topOf(each) + each.height; });
    if (band == m_bands.end() || point.y() < headerHeight || !hasTimes())
        return {};
    Hit hit{&*band};
    if (point.x() < labelWidth)
        return hit;
    const Nanos time = timeAt(point.x() + 0.5) - band->offset;
    const auto rowsAbove = static_cast<std::size_t>(std::ranges::upper_bound(band->rowTops, point.y() - topOf(*band)) -
                                                    band->rowTops.begin());
    const bool onMarkers = rowsAbove == 0 || band->rows.empty();
    auto nearest = static_cast<Nanos>(nanosPerPixel() * (onMarkers ? 7 : 3));
    const auto consider = [&](const Slice& slice) {
        if (const Nanos distance = std::max<Nanos>({slice.start - time, time - slice.end, 0}); distance <= nearest) {
            nearest = distance - 1;
            hit.slice = slice;
        }
    };
    if (onMarkers) {
        const std::vector<Marker>& markers = *band->markers;
        const auto next =
            static_cast<std::size_t>(std::ranges::lower_bound(markers, time, {}, &Marker::time) - markers.begin());
        for (std::size_t at = next ? next - 1 : 0; at <= next && at < markers.size(); ++at)
            consider({markers[at].time, markers[at].time, band->scene->drawn(markers[at].op).name, markers[at].op});
    } else if (rowsAbove <= band->rows.size()) {
        const Row& row = *band->rows[rowsAbove - 1];
        const Index next = row.firstFrom(band->scene->drawnState(), time);
        for (Index position = next ? next - 1 : 0; position <= next && position < row.size(); ++position)
            consider(row.slice(band->scene->drawnState(), position));
        hit.kind = row.kind();
    }
    return hit;
}

const TimelineLayout::Band* TimelineLayout::bandOf(int rank, OpIndex op) const
{
    const auto found = std::ranges::find_if(m_bands, [&](const Band& band) {
        if (band.key().first != rank || band.foldsQuietThreads)
            return false;
        const Op& subject = band.scene->drawn(op);
        const bool placed = subject.foreign || (subject.timed() && !(subject.onDevice() && subject.badTime));
        return placed ? band.track == subject.track && band.track != none : band.track == none;
    });
    return found == m_bands.end() ? nullptr : &*found;
}

std::pair<const Row*, Index> TimelineLayout::find(const Band& band, OpIndex op)
{
    const Repaired& state = band.scene->drawnState();
    const Nanos start = state.ops[op].start;
    for (const Row* row : band.rows) {
        for (Index at = row->firstFrom(state, start);
             row->kind() == Row::Kind::Ops && at < row->size() && row->slice(state, at).start == start; ++at) {
            if (row->slice(state, at).op == op)
                return {row, at};
        }
    }
    return {nullptr, 0};
}

QRectF TimelineLayout::rectOf(int rank, CallIndex call) const
{
    for (const Band& band : m_bands) {
        for (std::size_t at = 0; band.key().first == rank && at < band.rows.size(); ++at) {
            const Call& made = band.scene->trace().calls[call];
            const Row& row = *band.rows[at];
            const Index position = row.firstFrom(band.scene->drawnState(), made.start);
            if (position < row.size() && row.slice(band.scene->drawnState(), position).call == call)
                return {xOf(made.start), static_cast<double>(topOf(band) + band.rowTops[at]),
                        std::max(2.0, xOf(made.end()) - xOf(made.start)), band.heightOfRow(at) - 1.0};
        }
    }
    return {};
}

QRectF TimelineLayout::rectOf(int rank, OpIndex op) const
{
    const Band* band = hasTimes() ? bandOf(rank, op) : nullptr;
    if (!band)
        return {};
    const double left = xOf(band->scene->timeOf(op) + band->offset);
    const Row* row = find(*band, op).first;
    if (!row)
        return {left - 7, topOf(*band) + (band->rows.empty() ? band->height / 2.0 - 7 : 0), 14, 14};
    const auto at = static_cast<std::size_t>(std::ranges::find(band->rows, row) - band->rows.begin());
    const double top = topOf(*band) + band->rowTops[at];
    return {left, top, std::max(2.0, xOf(band->scene->drawn(op).end() + band->offset) - left),
            band->heightOfRow(at) - 1.0};
}

} // namespace tracemend
