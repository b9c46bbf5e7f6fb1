#pragma once

#include "core/present/SubgraphLayout.h"
#include "views/workspace/Workspace.h"

#include <QWidget>

namespace tracemend {

/// Draws a subgraph that has been laid out, and lets the user pan, zoom and point at it.
class DagCanvas : public QWidget {
    Q_OBJECT
public:
    explicit DagCanvas(Workspace& workspace);

    /// The selected op stays where it is on the screen, if it was shown before; with `fits`, all is brought into view.
    void present(ScenePtr scene, Subgraph subgraph, SubgraphLayout layout, bool fits);
    const Subgraph& subgraph() const { return m_subgraph; }
    bool usedFallback() const { return !m_layout.fallbackReason.empty(); }
    /// In the widget's coordinates.
    QRectF rectOf(Index box) const;
    void fit();
    /// By the name's ending: SVG, PNG or DOT. Throws Failure.
    void save(const QString& fileName);

    static std::vector<Point> sizesOf(const Subgraph& subgraph, const QFont& font);

    /// Of the box of an op and its direct neighbours. Null if it has no box.
    static QRectF boundsAround(const Subgraph& subgraph, const SubgraphLayout& layout, OpIndex op);
    /// At most 1.
    static double scaleToFit(const QRectF& bounds, QSizeF room);
    /// What the caption and the legend leave.
    QRectF room() const;

Q_SIGNALS:
    /// It has become too small for the selection with its neighbours.
    void outgrown();
    /// Just before the click selects a box.
    void clicked();
    void activated(tracemend::Index box);
    /// `arrow` is `none` unless the user pointed at one.
    void menuRequested(const QPoint& position, tracemend::Index arrow);

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool event(QEvent* event) override;

private:
    QRectF boxRect(std::size_t box) const;
    QRectF bounds() const;
    /// Null in a grid.
    QRectF focusBounds() const;
    bool isGrid() const { return !m_subgraph.boxes.empty() && m_subgraph.boxes[0].row != none; }
    Index boxAt(QPointF point) const;
    void zoom(double factor, QPointF pivot);
    void draw(QPainter& painter) const;
    void drawArrow(QPainter& painter, std::size_t index) const;
    void drawBox(QPainter& painter, std::size_t index) const;
    void drawFrame(QPainter& painter, std::size_t index) const;
    void drawReview(QPainter& painter) const;
    void drawLegend(QPainter& painter) const;

    Workspace& m_workspace;
    ScenePtr m_scene;
    Subgraph m_subgraph;
    SubgraphLayout m_layout;
    double m_scale = 1;
    QPointF m_offset;
    QPointF m_pointer;
    double m_dragged = 0;
};

} // namespace tracemend
