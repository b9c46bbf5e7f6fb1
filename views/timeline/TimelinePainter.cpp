#include "views/timeline/TimelinePainter.h"

#include "core/base/Format.h"

#include <QPainter>
#include <QPainterPath>

namespace tracemend {
namespace {

constexpr int foldPixels = 3;

/// A round step that leaves room for a label.
Nanos tickStep(double nanosPerPixel)
{
    for (Nanos step = 1;; step *= 10) {
        for (const Nanos factor : {1, 2, 5}) {
            if (static_cast<double>(step * factor) > nanosPerPixel * 90)
                return step * factor;
        }
    }
}

QString tickText(Nanos time, Nanos step)
{
    const Nanos unit = std::abs(time) >= second ? second : std::abs(time) >= millisecond ? millisecond : microsecond;
    int decimals = 0;
    for (Nanos scale = unit; scale > step; scale /= 10)
        ++decimals;
    return QString::number(static_cast<double>(time) / static_cast<double>(unit), 'f', decimals) +
           (unit == second        ? " s"
            : unit == millisecond ? " ms"
                                  : " µs");
}

/// A call or a frame shares the status of the operator around it. With none that is kept or left out whole, its time
/// tells.
ExportStatus fateOf(const RankScene& scene, const Slice& slice, bool isOp)
{
    const ExportStatus status = slice.op == none ? ExportStatus::Kept : scene.model().scope.statuses[slice.op];
    if (isOp || !scene.keptTimes ||
        (slice.op != none && status != ExportStatus::Clipped && !scene.drawn(slice.op).isRoot()))
        return status;
    return slice.end < scene.keptTimes->first || slice.start >= scene.keptTimes->second ? ExportStatus::Trimmed
                                                                                        : status;
}

/// A step or an annotation on a stream is kept with its iteration.
ExportStatus fateOnStream(const RankScene& scene, const Slice& slice)
{
    const Index iteration = scene.model().iterationOf(slice.op);
    const bool isKept = iteration == none
                            ? scene.model().scope.kept(slice.op)
                            : scene.analysis->summary->iterations[iteration].kept && scene.model().wasRead(iteration);
    return isKept ? ExportStatus::Kept : ExportStatus::Trimmed;
}

void drawArrow(QPainter& painter, QPointF from, QPointF to, const QPen& pen)
{
    const double bend = std::clamp(std::abs(to.x() - from.x()) / 2, 14.0, 80.0);
    QPainterPath path(from);
    path.cubicTo(from + QPointF(bend, 0), to - QPointF(bend, 0), to);
    painter.strokePath(path, pen);
    painter.setPen(Qt::NoPen);
    painter.setBrush(pen.color());
    painter.drawPolygon(QPolygonF({to, to + QPointF(-7, -4), to + QPointF(-7, 4)}));
}

} // namespace

void TimelinePainter::paint(QPainter& painter, const QPalette& palette, int height)
{
    m_palette = palette;
    m_height = height;
    const QRect whole(0, 0, m_layout.width, height);
    painter.fillRect(whole, tone(0));
    if (!m_layout.hasTimes()) {
        painter.setPen(tone(0.6));
        painter.drawText(whole.adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         QObject::tr("No op is left to draw."));
        return;
    }
    for (const Band& band : m_layout.bands()) {
        const int top = m_layout.topOf(band);
        painter.setClipRect(whole.adjusted(0, band.pinned ? 0 : m_layout.pinnedBottom(), 0, 0));
        if (top < height && top + band.height > TimelineLayout::headerHeight)
            paintBand(painter, band);
    }
    painter.setClipRect(whole.adjusted(m_layout.labelWidth, TimelineLayout::headerHeight, 0, 0));
    paintRanges(painter);
    painter.setRenderHint(QPainter::Antialiasing);
    paintCollectives(painter);
    paintReview(painter);
    paintSelection(painter);
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setClipping(false);
    paintHeader(painter);
}

const TimelinePainter::Style& TimelinePainter::styleOf(const Band& band, const Slice& slice)
{
    const Names& names = band.scene->trace().names;
    std::vector<Style>& styles = m_styles[band.key().first];
    styles.resize(names.size());
    Style& style = styles[slice.name];
    if (style.colour == 0) {
        const std::string_view name = names[slice.name];
        const bool onDevice = band.scene->trace().tracks[band.track].isStream;
        style.colour = look::sliceColour(names, slice.name, onDevice).rgb();
        if (onDevice)
            style.kind = isCopy(name) ? look::SliceKind::Copy : look::SliceKind::Kernel;
        else if (names.traits(slice.name).backward || contains(name, "ackward"))
            style.kind = look::SliceKind::Backward;
        style.text = look::text(shortened(name.substr(name.starts_with("void ") ? 5 : 0), 160));
    }
    return style;
}

QColor TimelinePainter::colourOfOp(const Band& band, const Slice& slice)
{
    const RankScene& scene = *band.scene;
    if (const Mark mark = scene.marks[slice.op]; mark == Mark::Unlinked || mark == Mark::InCycle)
        return look::mix(look::markColour(mark), Qt::white, 0.35);
    if (m_overlay.colouring == look::ColourBy::Evidence)
        return look::evidenceColour(scene.op(slice.op).evidence);
    if (band.communicates && !scene.model().state.commsOf(slice.op).empty())
        return look::kindColour(look::SliceKind::Communication);
    if (m_overlay.colouring == look::ColourBy::Name)
        return styleOf(band, slice).colour;
    return look::kindColour(scene.op(slice.op).annotation ? look::SliceKind::Annotation : styleOf(band, slice).kind);
}

bool TimelinePainter::isHighlighted(const Band& band, const Slice& slice, bool isOp) const
{
    if (isOp && m_overlay.showsCriticalPath && band.scene->isCritical(slice.op))
        return true;
    const auto has = [](const std::vector<bool>& set, Index member) { return member < set.size() && set[member]; };
    if (band.other)
        return isOp && has(band.other->selected, slice.op);
    if (band.key().first != m_workspace.rank())
        return false;
    if (isOp && m_workspace.otherRun() && has(m_overlay.selected, slice.op))
        return true;
    return has(m_overlay.matches, slice.name) ||
           (isOp && (has(m_overlay.related, slice.op) || has(m_overlay.reviewed, slice.op)));
}

QColor TimelinePainter::fillOf(const Band& band, const Row& row, const Slice& slice, bool& faint)
{
    const bool isOp = row.kind() == Row::Kind::Ops;
    const bool isOnStream = row.kind() == Row::Kind::Spans && band.scene->trace().tracks[band.track].isStream;
    const bool isScope = row.kind() == Row::Kind::Frames || isOnStream;
    const ExportStatus status = isOnStream ? fateOnStream(*band.scene, slice) : fateOf(*band.scene, slice, isOp);
    if (m_workspace.preview() && status > ExportStatus::Clipped)
        return {};
    if (isHighlighted(band, slice, isOp))
        return look::highlight();

    QColor colour = look::kindColour(isScope ? look::SliceKind::Annotation : look::SliceKind::Call);
    if (isOp && status != ExportStatus::NoRecord)
        colour = colourOfOp(band, slice);
    if (isOp && band.key().first == m_workspace.rank() && slice.op < m_overlay.selected.size() &&
        m_overlay.selected[slice.op])
        colour = look::mix(colour, look::accent(), 0.4);
    faint = status == ExportStatus::Trimmed || status == ExportStatus::Outside || status == ExportStatus::Dropped;
    return faint ? look::dimmed(colour, m_palette) : colour;
}

void TimelinePainter::paintRow(QPainter& painter, const Band& band, const Row& row, int top, int height)
{
    const Repaired& state = band.scene->drawnState();
    const Nanos end = m_layout.begin() + m_layout.length() - band.offset;
    const QFontMetrics metrics = painter.fontMetrics();
    const int baseline = top + (height + metrics.ascent() - metrics.descent()) / 2;
    const int letter = std::max(1, metrics.averageCharWidth());
    for (Index at = row.firstReaching(state, m_layout.begin() - band.offset); at < row.size();) {
        const Slice slice = row.slice(state, at++);
        if (slice.start > end)
            break;
        const int left = std::max(m_layout.labelWidth, static_cast<int>(m_layout.xOf(slice.start + band.offset)));
        int right = std::min(m_layout.width, static_cast<int>(m_layout.xOf(slice.end + band.offset)));
        if (right - left >= foldPixels) {
            --right;
        } else if (const Index next = row.firstFrom(state, m_layout.timeAt(left + foldPixels) - band.offset, at);
                   next > at) {
            // All that starts within the fold is drawn as one; its last slice may be a long one, and gets its own turn.
            const int reach = static_cast<int>(m_layout.xOf(row.slice(state, next - 1).end + band.offset));
            right = std::min(reach + 1, left + foldPixels);
            at = next - (reach > left + 2 * foldPixels ? 1 : 0);
        }
        bool faint = false;
        const QColor fill = fillOf(band, row, slice, faint);
        if (!fill.isValid())
            continue;
        painter.fillRect(left, top, std::max(1, right - left), height, fill);
        if (const int room = right - left - 5;
            right - left > m_layout.nameWidth && height > TimelineLayout::thinRowHeight) {
            // Where room is short, the namespace is the first thing to go.
            const QString& whole = styleOf(band, slice).text;
            const qsizetype scope = whole.size() * letter < room ? -1 : whole.left(whole.indexOf('<')).lastIndexOf(':');
            const QString text = scope > 0 && scope + 2 < whole.size() ? whole.mid(scope + 1).trimmed() : whole;
            painter.setPen(faint ? tone(0.5) : look::sliceInk());
            painter.drawText(left + 3, baseline,
                             text.size() * letter * 3 / 2 < room
                                 ? text
                                 : metrics.elidedText(text.left(room * 2 / letter), Qt::ElideRight, room));
        }
    }
}

void TimelinePainter::paintMarkers(QPainter& painter, const Band& band)
{
    const std::vector<Marker>& markers = *band.markers;
    const double y =
        m_layout.topOf(band) + (band.rows.empty() ? band.height / 2.0 : TimelineLayout::markerHeight / 2.0 + 0.5);
    const auto from = [&](auto first, double x) {
        return std::ranges::lower_bound(first, markers.end(), m_layout.timeAt(x) - band.offset, {}, &Marker::time);
    };
    painter.setRenderHint(QPainter::Antialiasing);
    for (auto marker = from(markers.begin(), m_layout.labelWidth); marker != markers.end();) {
        const double x = m_layout.xOf(marker->time + band.offset);
        if (x > m_layout.width)
            break;
        const auto next = from(marker + 1, x + 10);
        Mark gravest = Mark::None;
        for (auto each = marker; each != next && each - marker < 32; ++each)
            gravest = std::max(gravest, band.scene->marks[each->op]);
        look::drawMark(painter, gravest, {x, y}, band.rows.empty() ? 6 : 4.5);
        marker = next;
    }
    painter.setRenderHint(QPainter::Antialiasing, false);
}

void TimelinePainter::paintLabel(QPainter& painter, const Band& band)
{
    const int top = m_layout.topOf(band);
    painter.fillRect(0, top, m_layout.labelWidth, band.height,
                     look::mix(m_palette.color(QPalette::Window), look::accent(), band.other ? 0.2 : 0));
    painter.fillRect(0, top + band.height - 1, m_layout.width, 1, tone(0.14));
    const int visibleTop = std::clamp(band.pinned ? top : m_layout.pinnedBottom(), top,
                                      std::max(top, top + band.height - m_layout.rowHeight() - 3));
    painter.setPen(tone(0.9));
    painter.drawText(QRect(0, visibleTop + 2, m_layout.labelWidth - 4, m_layout.rowHeight()), Qt::AlignRight, band.run);
    const bool repeatsLabel = band.other && &band != m_layout.bands().data() && (&band - 1)->label == band.label;
    if (repeatsLabel)
        return;
    QString label = (band.collapsed                                   ? "▸ "
                     : band.rows.size() > 1 || band.foldsQuietThreads ? "▾ "
                                                                      : "") +
                    band.label + (band.pinned ? QObject::tr(" (pinned)") : QString());
    if (band.hasFrames && !m_layout.showsFrames)
        label += QObject::tr("\nPython folded (Y)");
    painter.drawText(QRect(6, visibleTop + 2, m_layout.labelWidth - 8, top + band.height - visibleTop - 2),
                     Qt::AlignTop | Qt::TextWordWrap, label);
}

/// A trim keeps the device work that its iterations launched, so a stream has bounds of its own.
void TimelinePainter::paintTrim(QPainter& painter, const Band& band)
{
    if (band.track == none || band.other)
        return;
    const auto& kept =
        band.scene->trace().tracks[band.track].isStream ? band.scene->keptDeviceTimes : band.scene->keptTimes;
    if (!kept)
        return;
    for (const Nanos time : {kept->first, kept->second})
        painter.fillRect(static_cast<int>(m_layout.xOf(time + band.offset)) - 1, m_layout.topOf(band), 2, band.height,
                         look::accent());
}

void TimelinePainter::paintBand(QPainter& painter, const Band& band)
{
    if (band.other)
        painter.fillRect(0, m_layout.topOf(band), m_layout.width, band.height, look::mix(tone(0), look::accent(), 0.1));
    for (std::size_t row = 0; row < band.rows.size(); ++row) {
        const int top = m_layout.topOf(band) + band.rowTops[row];
        if (top < m_height && top + band.heightOfRow(row) > TimelineLayout::headerHeight)
            paintRow(painter, band, *band.rows[row], top, band.heightOfRow(row) - 1);
    }
    paintTrim(painter, band);
    paintMarkers(painter, band);
    paintLabel(painter, band);
}

void TimelinePainter::paintOverview(QPainter& painter)
{
    const int left = m_layout.labelWidth;
    const int width = std::max(1, m_layout.width - left);
    const double scale = static_cast<double>(m_layout.wholeEnd() - m_layout.wholeBegin()) / width;
    const auto xOf = [&](Nanos time) {
        return left + static_cast<int>(
                          std::clamp<double>(static_cast<double>(time - m_layout.wholeBegin()) / scale, 0, width));
    };
    constexpr int step = 6;
    constexpr int height = TimelineLayout::overviewHeight;
    std::vector<Index> counts(static_cast<std::size_t>(width / step) + 1);
    for (const Band& band : m_layout.bands()) {
        const Row* row = band.rows.empty() ? nullptr : band.rows[band.rows.size() / 2];
        for (Index bucket = 0, at = 0; row && bucket < counts.size(); ++bucket) {
            const Index next = row->firstFrom(
                band.scene->drawnState(),
                m_layout.wholeBegin() - band.offset + static_cast<Nanos>((bucket + 1) * step * scale), at);
            counts[bucket] += next - std::exchange(at, next);
        }
    }
    const int viewLeft = xOf(m_layout.begin());
    const int viewWidth = std::max(3, xOf(m_layout.begin() + m_layout.length()) - viewLeft);
    painter.fillRect(left, 0, width, height, tone(0.02));
    painter.fillRect(viewLeft, 0, viewWidth, height, look::mix(tone(0), look::accent(), 0.2));
    const Index most = std::max<Index>(1, std::ranges::max(counts));
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
        const auto bar = static_cast<int>((std::uint64_t{counts[bucket]} * (height - 6) + most - 1) / most);
        painter.fillRect(left + static_cast<int>(bucket) * step, height - bar, step - 1, bar, tone(0.35));
    }
    for (const Band& band : m_layout.bands()) {
        for (auto marker = band.markers->begin(); marker != band.markers->end();) {
            painter.fillRect(xOf(marker->time + band.offset) - 1, 0, 3, 6,
                             look::markColour(band.scene->marks[marker->op]));
            marker = std::ranges::lower_bound(marker + 1, band.markers->end(),
                                              marker->time + static_cast<Nanos>(3 * scale), {}, &Marker::time);
        }
    }
    painter.setPen(look::accent());
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(viewLeft, 0, viewWidth - 1, height - 1);
}

void TimelinePainter::paintHeader(QPainter& painter)
{
    constexpr int bottom = TimelineLayout::headerHeight;
    painter.fillRect(0, 0, m_layout.width, bottom, m_palette.color(QPalette::Window));
    painter.fillRect(0, bottom - 1, m_layout.width, 1, tone(0.25));
    paintOverview(painter);
    const Nanos origin =
        m_workspace.scene()->timeline.begin == noTime ? m_layout.wholeBegin() : m_workspace.scene()->timeline.begin;
    const TimeSource source = m_workspace.scene()->times.source;
    if (source == TimeSource::CallOrder) {
        painter.setPen(tone(0.7));
        painter.drawText(m_layout.labelWidth + 4, bottom - 6,
                         QObject::tr("This input has no start times: each op is one step, in the order of the calls"));
        return;
    }
    const Nanos step = tickStep(m_layout.nanosPerPixel());
    painter.setPen(tone(0.7));
    for (Nanos tick = (m_layout.begin() - origin) / step * step; tick < m_layout.begin() + m_layout.length() - origin;
         tick += step) {
        if (const auto x = static_cast<int>(m_layout.xOf(origin + tick)); x >= m_layout.labelWidth) {
            painter.fillRect(x, bottom - 8, 1, 7, tone(0.5));
            painter.drawText(x + 4, bottom - 6, tickText(tick, step));
        }
    }
    const Nanos length = m_overlay.area ? m_overlay.area->second - m_overlay.area->first : m_layout.length();
    painter.drawText(
        QRect(6, 0, m_layout.labelWidth - 8, bottom), Qt::AlignVCenter,
        (m_overlay.area ? QObject::tr("area: %1") : QObject::tr("view: %1")).arg(look::text(durationText(length))) +
            (source == TimeSource::Replay ? QObject::tr("\nas replayed") : QString()));
}

void TimelinePainter::paintRanges(QPainter& painter)
{
    const auto paintRange = [&](std::pair<Nanos, Nanos> range, QColor colour, int alpha, int top, int bottom) {
        const auto left = static_cast<int>(m_layout.xOf(range.first));
        const auto right = static_cast<int>(m_layout.xOf(range.second));
        painter.fillRect(left - 1, 0, 2, m_height, colour);
        painter.fillRect(right - 1, 0, 2, m_height, colour);
        colour.setAlpha(alpha);
        painter.fillRect(left, top, right - left, bottom - top, colour);
    };

    for (const auto& bookmark : m_overlay.bookmarks)
        paintRange(bookmark, look::edgeColour(EdgeKind::StreamWait, m_palette), 22, 0, m_height);
    if (const std::vector<Band>& bands = m_layout.bands();
        m_overlay.area && m_overlay.areaBands.second < bands.size()) {
        const Band& last = bands[m_overlay.areaBands.second];
        paintRange(*m_overlay.area, tone(0.5), 45, m_layout.topOf(bands[m_overlay.areaBands.first]),
                   m_layout.topOf(last) + last.height);
    }
}

void TimelinePainter::paintCollectives(QPainter& painter)
{
    if (m_workspace.comparedRanks().empty() || m_workspace.otherRun())
        return;
    const World& world = m_workspace.document()->diagnostics.world;
    int left = 400;
    painter.setPen(QPen(look::edgeColour(EdgeKind::StreamWait, m_palette), 1.5));
    for (Index group = 0; group < world.groups.size(); ++group) {
        std::vector<QPointF> above;
        for (const auto& [rank, own] : world.collectivesOf(group)) {
            const ScenePtr scene = m_workspace.document()->scene(rank);
            if (!scene || (rank != m_workspace.rank() && !m_workspace.comparedRanks().contains(rank)))
                continue;
            above.resize(std::max(above.size(), own.size()));
            for (std::size_t at = 0; at < own.size() && left > 0; ++at) {
                const OpIndex op = world.find(rank)->source->comms[own[at]].op;
                const Band* band = m_layout.bandOf(rank, op);
                const double x = band ? m_layout.xOf(scene->drawn(op).end() + band->offset) : -m_layout.width;
                const QPointF end = std::abs(x - m_layout.width / 2.0) < m_layout.width
                                        ? QPointF(x, m_layout.rectOf(rank, op).center().y())
                                        : QPointF();
                if (!end.isNull() && !above[at].isNull()) {
                    painter.drawLine(above[at], end);
                    --left;
                }
                above[at] = end;
            }
        }
    }
}

/// The edges and launches that the repairs under review would add, and in the colour of errors those that would go.
void TimelinePainter::paintReview(QPainter& painter)
{
    constexpr std::size_t mostArrows = 300;
    const ReviewPtr& review = m_workspace.selection().review();
    for (std::size_t at = 0; review && at < std::min(review->changes().size(), mostArrows); ++at) {
        const Review::Change& change = review->changes()[at];
        const QRectF from = change.other == none ? QRectF() : m_layout.rectOf(m_workspace.rank(), change.other);
        const QRectF to = m_layout.rectOf(m_workspace.rank(), change.op);
        const QColor colour = change.removesEdge() ? look::markColour(Mark::Error) : look::accent();
        if (!from.isNull() && !to.isNull() && to.right() > m_layout.labelWidth && to.left() < m_layout.width)
            drawArrow(painter, from.center(), {to.left(), to.center().y()}, QPen(colour, 2, Qt::DotLine));
    }
}

void TimelinePainter::paintSelection(QPainter& painter)
{
    const int rank = m_workspace.rank();
    int number = 0;
    for (const Candidate& candidate : m_workspace.selection().candidates()) {
        const QRectF box = m_layout.rectOf(rank, candidate.op);
        const QRectF badge(box.left() - 8, box.top() - 9, 15, 15);
        ++number;
        if (box.isNull())
            continue;
        painter.setPen(QPen(look::accent(), 2, Qt::DashLine));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(box);
        painter.setPen(Qt::NoPen);
        painter.setBrush(look::accent());
        painter.drawEllipse(badge);
        painter.setPen(Qt::white);
        painter.drawText(badge, Qt::AlignCenter, QString::number(number));
    }
    for (const OpDependency& link : m_overlay.links) {
        const QRectF from = m_layout.rectOf(rank, link.from);
        const QRectF to = m_layout.rectOf(rank, link.to);
        if (!from.isNull() && !to.isNull())
            drawArrow(painter,
                      {link.kind == EdgeKind::Launch ? std::min(from.center().x(), to.left()) : from.right(),
                       from.center().y()},
                      {to.left(), to.center().y()},
                      QPen(look::edgeColour(link.kind, m_palette), 1.8,
                           isInferred(link.origin) ? Qt::DashLine : Qt::SolidLine));
    }
    const Selection& selection = m_workspace.selection();
    QRectF box;
    if (selection.call() != none)
        box = m_layout.rectOf(rank, selection.call());
    else if (selection.ops()->size() == 1)
        box = m_layout.rectOf(rank, selection.current());
    if (!box.isNull()) {
        // Slices are pale in both themes, so a white outline needs a dark edge.
        painter.setBrush(Qt::NoBrush);
        for (const QPen& pen : {QPen(tone(0), 5.5), QPen(tone(1), 2.5)}) {
            painter.setPen(pen);
            painter.drawRect(box.adjusted(-2, -2, 2, 2));
        }
    }
}

} // namespace tracemend
