#pragma once

#include "views/common/Look.h"
#include "views/timeline/TimelineLayout.h"

namespace tracemend {

/// What the timeline shows on top of its tracks.
struct TimelineOverlay {
    std::optional<std::pair<Nanos, Nanos>> area;   ///< Dragged out by the user,
    std::pair<std::size_t, std::size_t> areaBands; ///< from one band to another.
    std::vector<std::pair<Nanos, Nanos>> bookmarks;
    std::vector<OpDependency> links; ///< Of the selected op.
    std::vector<bool> selected;      ///< By op, where several are.
    std::vector<bool> related;       ///< By op: what the selection launched, or what led up to it.
    std::vector<bool> reviewed;      ///< By op: what the repairs under review change.
    std::vector<bool> matches;       ///< By name; empty with no search.
    bool showsCriticalPath = false;
    look::ColourBy colouring = look::ColourBy::Name;
};

/// Draws the timeline. A frame costs in proportion to its pixels, not to the trace: slices under a few pixels wide
/// are folded, and the rest of each fold is skipped by a search.
class TimelinePainter {
public:
    TimelinePainter(const Workspace& workspace, const TimelineLayout& layout, const TimelineOverlay& overlay)
        : m_workspace(workspace), m_layout(layout), m_overlay(overlay)
    {
    }

    void paint(QPainter& painter, const QPalette& palette, int height);
    /// Names mean something else once another trace is shown.
    void forgetNames() { m_styles.clear(); }

private:
    struct Style {
        QRgb colour = 0;
        look::SliceKind kind = look::SliceKind::Operator;
        QString text;
    };
    using Band = TimelineLayout::Band;

    const Style& styleOf(const Band& band, const Slice& slice);
    QColor colourOfOp(const Band& band, const Slice& slice);
    bool isHighlighted(const Band& band, const Slice& slice, bool isOp) const;
    /// Invalid for a slice that is not drawn.
    QColor fillOf(const Band& band, const Row& row, const Slice& slice, bool& faint);
    void paintBand(QPainter& painter, const Band& band);
    void paintRow(QPainter& painter, const Band& band, const Row& row, int top, int height);
    void paintTrim(QPainter& painter, const Band& band);
    void paintMarkers(QPainter& painter, const Band& band);
    void paintLabel(QPainter& painter, const Band& band);
    void paintHeader(QPainter& painter);
    void paintOverview(QPainter& painter);
    void paintRanges(QPainter& painter);
    void paintSelection(QPainter& painter);
    void paintReview(QPainter& painter);
    void paintCollectives(QPainter& painter);
    QColor tone(double share) const { return look::tone(m_palette, share); }

    const Workspace& m_workspace;
    const TimelineLayout& m_layout;
    const TimelineOverlay& m_overlay;
    QPalette m_palette;
    int m_height = 0;
    std::map<int, std::vector<Style>> m_styles; ///< By rank and name.
};

} // namespace tracemend
