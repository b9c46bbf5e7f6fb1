#pragma once

#include "core/replay/StepParts.h"
#include "views/common/Legend.h"
#include <QWidget>

namespace tracemend {

/// Steps as stacked bars on one scale.
class StepChart : public QWidget {
    Q_OBJECT

public:
    struct Bar {
        QString label;
        StepParts parts;
    };

    StepChart();
    void setBars(std::vector<Bar> bars);
    const std::vector<Bar>& bars() const { return m_bars; }
    QRectF rectOf(std::size_t bar, StepPart part) const;
    /// Of the parts that some bar has.
    std::vector<look::Swatch> swatches() const;

Q_SIGNALS:
    void partClicked(std::size_t bar, tracemend::StepPart part);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    bool event(QEvent* event) override;

private:
    double barHeight() const;
    std::optional<std::pair<std::size_t, StepPart>> partAt(QPointF point) const;

    std::vector<Bar> m_bars;
    Nanos m_longest = 1;
    int m_labelWidth = 0;
};

} // namespace tracemend
