#include "views/common/Legend.h"

#include <QPainter>

namespace tracemend {

Legend::Legend()
{
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.85);
    setFont(small);
    setFixedHeight(fontMetrics().height() + 4);
}

void Legend::setSwatches(std::vector<look::Swatch> swatches)
{
    m_swatches = std::move(swatches);
    update();
}

void Legend::paintEvent(QPaintEvent* /*event*/)
{
    constexpr int side = 9;
    QPainter painter(this);
    int left = 6;
    for (const look::Swatch& swatch : m_swatches) {
        painter.setPen(look::tone(palette(), 0.4));
        painter.setBrush(swatch.colour);
        painter.setRenderHint(QPainter::Antialiasing, swatch.mark != Mark::None);
        if (swatch.mark == Mark::None)
            painter.drawRect(left, (height() - side) / 2, side, side);
        else
            look::drawMark(painter, swatch.mark, {left + side / 2.0, height() / 2.0}, side / 2.0);
        left += side + 4;
        painter.setPen(look::tone(palette(), 0.75));
        painter.drawText(QRect(left, 0, width(), height()), Qt::AlignVCenter, swatch.text);
        left += fontMetrics().horizontalAdvance(swatch.text) + 10;
    }
}

} // namespace tracemend
