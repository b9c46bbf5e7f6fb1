#pragma once

#include "views/timeline/TimelinePainter.h"

#include <QAbstractScrollArea>

namespace tracemend {

class RepairActions;

/// Threads and streams over time, with Perfetto's keys and gestures.
class TimelineView : public QAbstractScrollArea {
    Q_OBJECT
public:
    TimelineView(Workspace& workspace, RepairActions& repairs);

    const TimelineLayout& tracks() const { return m_layout; }
    void showTime(Nanos begin, Nanos end);
    void showAll();
    /// About the pointer, if it is over the tracks.
    void stepZoom(bool in);
    void stepPan(bool forwards);
    void focusSelection();
    void markSelection();
    void setSearch(const QString& text);
    void setShowsCriticalPath(bool shown);
    void setShowsPython(bool shown);
    void setColouring(look::ColourBy colouring);
    /// Shows only the tracks with some text in their label.
    void setTrackFilter(const QString& text);
    void setTrackHidden(TrackIndex track, bool hidden);
    const TimelineOverlay& overlay() const { return m_overlay; }
    /// Keeps the dragged area, if there is one.
    void trimToArea();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    enum class Drag : std::uint8_t { None, Pending, Area, Pan, Overview };

    void rebuild();
    void setView(Nanos begin, Nanos length);
    /// Like setView(), where the view does not follow from the one before: the rows may become thin again.
    void jumpTo(Nanos begin, Nanos length);
    void toggle(TimelineLayout::Keys& keys, std::pair<int, TrackIndex> key);
    void zoom(double factor, double x);
    void pan(double pixels);

    // TimelineSelection.cpp
    void onSelection(bool reveals);
    void findLinks();
    void followReview();
    std::vector<bool> flagsOf(const std::vector<OpIndex>& ops) const;
    /// Brings the selected transfer into view from the first rank's arrival on. False if no ranks are compared on one.
    bool revealTransfer();
    void reveal();

    // TimelineInput.cpp
    void click(QPoint point, Qt::KeyboardModifiers modifiers);
    void selectArea();
    void followLink(bool forwards);
    void stepInRow(int step);
    void stepToRow(int step);

    Workspace& m_workspace;
    RepairActions& m_repairs;
    TimelineLayout m_layout;
    TimelineOverlay m_overlay;
    TimelinePainter m_painter{m_workspace, m_layout, m_overlay};
    Drag m_drag = Drag::None;
    QPoint m_pressed;
    QPoint m_pointer{-1, -1};
    QString m_search;
    bool m_fresh = true;
    bool m_revealsCandidates = false;
    Worker m_linkWorker;
    Worker m_areaWorker;
};

} // namespace tracemend
