#pragma once

#include "views/workspace/Workspace.h"

#include <QWidget>

namespace tracemend {

/// One cell for each iteration, as tall as it is long. A click or a drag chooses some; the wheel zooms when there
/// are too many to tell apart.
class IterationStrip : public QWidget {
    Q_OBJECT
public:
    explicit IterationStrip(Workspace& workspace);

    std::optional<std::pair<Index, Index>> chosen() const;
    QRectF cellRect(Index iteration) const;
    /// What is known of each, from the part that is open or else from the check of the whole capture.
    const std::vector<IterationSummary>& iterations() const { return m_iterations; }
    /// The text in a cell: the fullest that fits.
    QString textOf(Index at) const;
    QSize sizeHint() const override { return {400, 2 * fontMetrics().height() + 8}; }

Q_SIGNALS:
    void chosenChanged();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    bool event(QEvent* event) override;

private:
    void follow();
    /// Its step time, or until that is known the time until the next mark.
    Nanos lengthOf(Index at) const;
    Index cellAt(double x) const;
    void choose(Index iteration, bool extends);
    /// "43 operators, 19 of 22 device ops": what an export of it holds, of what it has.
    QString countsOf(Index at) const;
    QString timesOf(Index at) const;
    void paintCell(QPainter& painter, Index at, Nanos longest) const;

    void paintScale(QPainter& painter) const;
    void paintKinds(QPainter& painter) const;

    Workspace& m_workspace;

    std::vector<IterationSummary> m_iterations;
    std::vector<std::string> m_kinds; ///< By iteration; empty if all are of one kind.
    Index m_anchor = none;
    Index m_cursor = none;
    double m_first = 0; ///< The cells in view.
    double m_count = 1;
};

} // namespace tracemend
