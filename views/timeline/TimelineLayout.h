#pragma once

#include "views/timeline/TimelineBands.h"

#include <QRect>

namespace tracemend {

/// Where the timeline's tracks and rows lie, and which time is at which pixel. It draws nothing.
class TimelineLayout {
public:
    static constexpr int overviewHeight = 18;
    static constexpr int headerHeight = overviewHeight + 20;
    static constexpr int markerHeight = 11;
    static constexpr int thinRowHeight = 4;

    using Band = TimelineBand;
    using Keys = std::set<std::pair<int, TrackIndex>>;
    struct Hit {
        const Band* band = nullptr;
        std::optional<Slice> slice;
        Row::Kind kind = Row::Kind::Ops;
    };

    /// What the view sets before rebuild().
    Keys pinned;
    Keys collapsed;
    Keys hidden;
    QString filter; ///< Only tracks with this in their label are shown.
    bool showsFrames = false;
    bool showsQuietThreads = false;
    int scroll = 0;
    int labelWidth = 130;
    int width = 0;
    int height = 0;
    int nameWidth = 0; ///< A narrower slice has no room for its name.

    void rebuild(const Workspace& workspace, int textHeight);
    /// Where the tracks are too tall for the view, a thread's rows are thin until they have a name to show. Needed
    /// after each change of the view. Rows only grow, so that nothing jumps about while the user zooms and pans.
    void placeRows();
    void forgetTallRows() { m_tallRows.clear(); }

    const std::vector<Band>& bands() const { return m_bands; }
    int rowHeight() const { return m_rowHeight; }
    int contentHeight() const { return m_bands.empty() ? 0 : m_bands.back().top + m_bands.back().height; }
    /// Where the pinned tracks end.
    int pinnedBottom() const;
    int topOf(const Band& band) const { return headerHeight + band.top - (band.pinned ? 0 : scroll); }

    /// The band at a height in the view, or the nearest one. There must be one.
    std::size_t bandNear(int y) const;

    /// All that has a time, and the part in view.
    Nanos wholeBegin() const { return m_wholeBegin; }
    Nanos wholeEnd() const { return m_wholeEnd; }
    bool hasTimes() const { return m_wholeBegin != noTime; }
    Nanos begin() const { return m_begin; }
    Nanos length() const { return m_length; }
    void setView(Nanos begin, Nanos length);
    double nanosPerPixel() const { return static_cast<double>(m_length) / std::max(1, width - labelWidth); }
    /// Far outside the view, it is clamped to what a painter can take.
    double xOf(Nanos time) const
    {
        return std::clamp(labelWidth + static_cast<double>(time - m_begin) / nanosPerPixel(), -1e4, width + 1e4);
    }
    Nanos timeAt(double x) const { return m_begin + static_cast<Nanos>((x - labelWidth) * nanosPerPixel()); }

    Hit hitAt(QPoint point) const;
    /// Where an op is drawn: its slice, or else its marker. Null if its track is not shown.
    QRectF rectOf(int rank, OpIndex op) const;
    /// The same for a runtime call.
    QRectF rectOf(int rank, CallIndex call) const;
    /// The row that holds an op, and its position there.
    static std::pair<const Row*, Index> find(const Band& band, OpIndex op);
    const Band* bandOf(int rank, OpIndex op) const;

private:
    bool showsName(const Band& band, const Row& row) const;
    void stackBands(bool thins);

    std::vector<Band> m_bands;
    OtherRunPtr m_otherRun; ///< The bands point into it.
    std::set<std::pair<Keys::key_type, std::size_t>> m_tallRows;
    int m_rowHeight = 18;
    Nanos m_wholeBegin = noTime;
    Nanos m_wholeEnd = noTime;
    Nanos m_begin = 0;
    Nanos m_length = millisecond;
};

} // namespace tracemend
