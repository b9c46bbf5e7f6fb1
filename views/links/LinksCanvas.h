#pragma once

#include "core/present/LinkMap.h"
#include "views/workspace/Workspace.h"

#include <QWidget>

namespace tracemend {

/// The host trace above the device trace, with bands between what matched. It zooms from the whole capture to single
/// operators, and a frame costs in proportion to its pixels.
class LinksCanvas : public QWidget {
    Q_OBJECT

public:
    explicit LinksCanvas(Workspace& workspace);

    /// The map is of the scene. Both may be null. The view stays if the trace is the same.
    void present(ScenePtr scene, std::shared_ptr<const LinkMap> map);
    const LinkMap* map() const { return m_map.get(); }
    void showAll();
    /// Zooms in until an op can be told from its neighbours.
    void zoomTo(OpIndex op);
    /// Pans to an op that is out of view.
    void keepInView(OpIndex op);

    enum class Side { Host, Device };
    /// Where some places of one trace are drawn.
    QRectF rectOf(Side side, Index first, Index end) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    bool event(QEvent* event) override;

private:
    const LinkMap::Side& sideOf(Side side) const { return side == Side::Host ? m_map->host : m_map->device; }
    double shiftOf(Side side) const { return side == Side::Host ? static_cast<double>(m_shift) : 0; }
    int rowHeight() const { return fontMetrics().height() + 5; }
    int measureLabels() const { return fontMetrics().horizontalAdvance(tr("device trace")) + 12; }
    double pixelsPerPlace() const { return std::max(1, width() - m_labelWidth) / m_length; }
    /// The places of a side that are in view.
    std::pair<Index, Index> visible(Side side) const;
    /// `none` for an op that the side does not have.
    Index placeOf(Side side, OpIndex op) const;
    std::optional<double> positionOf(OpIndex op) const;
    OpIndex opAt(QPointF point) const;
    void setView(double begin, double length);
    void alignAtCentre();
    void zoom(double factor, double x);

    // LinksPainting.cpp
    QColor colourOf(OpIndex op) const;
    Index stride() const;
    QRectF rectOf(Side side, const LinkMap::Step& step) const;
    bool isShared(Side side, const LinkMap::Step& step) const;
    void paintBands(QPainter& painter) const;
    void paintOperators(QPainter& painter, Side side) const;
    void paintSteps(QPainter& painter, Side side) const;
    void paintStepLabels(QPainter& painter, Side side) const;
    void paintMarks(QPainter& painter, Side side, const std::vector<Index>& places, Mark mark) const;
    void paintParting(QPainter& painter) const;
    void paintSelection(QPainter& painter) const;

    Workspace& m_workspace;
    ScenePtr m_scene;
    std::shared_ptr<const LinkMap> m_map;
    double m_begin = 0; ///< The view, in the places of the device trace.
    double m_length = 1;
    std::int64_t m_shift = 0; ///< From a place of the host trace to the one of the device trace below it.
    QPointF m_pointer;
    double m_dragged = 0;
    int m_labelWidth = measureLabels(); ///< Every cell needs it, and measuring text is slow.
};

} // namespace tracemend
