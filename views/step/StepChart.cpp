#include "views/step/StepChart.h"
#include "core/base/Format.h"
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <numeric>

namespace tracemend {
namespace {

Nanos lengthOf(const StepParts& parts)
{
    return std::accumulate(parts.times.begin(), parts.times.end(), Nanos{0});
}

} // namespace

StepChart::StepChart()
{
    setAccessibleName(tr("The parts of a step"));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void StepChart::setBars(std::vector<Bar> bars)
{
    m_bars = std::move(bars);
    m_longest = 1;
    m_labelWidth = 0;
    for (const Bar& bar : m_bars) {
        m_longest = std::max(m_longest, lengthOf(bar.parts));
        m_labelWidth = std::max(m_labelWidth, fontMetrics().horizontalAdvance(bar.label) + 10);
    }
    setMinimumHeight(static_cast<int>(m_bars.size()) * fontMetrics().height());
    update();
}

double StepChart::barHeight() const
{
    return std::min(1.9 * fontMetrics().height(), height() / std::max(1.0, static_cast<double>(m_bars.size())));
}

QRectF StepChart::rectOf(std::size_t bar, StepPart part) const
{
    const StepParts& parts = m_bars[bar].parts;
    const double scale = (width() - m_labelWidth - 4) / static_cast<double>(m_longest);
    const Nanos before = std::accumulate(parts.times.begin(), parts.times.begin() + static_cast<int>(part), Nanos{0});
    return {m_labelWidth + static_cast<double>(before) * scale, static_cast<double>(bar) * barHeight(),
            static_cast<double>(parts[part]) * scale, barHeight() - 1.5};
}

std::vector<look::Swatch> StepChart::swatches() const
{
    std::vector<look::Swatch> swatches;
    for (std::size_t at = 0; at < stepPartCount; ++at) {
        const auto part = static_cast<StepPart>(at);
        if (std::ranges::any_of(m_bars, [part](const Bar& bar) { return bar.parts[part] > 0; }))
            swatches.push_back({look::partColour(part), describe(part)});
    }
    return swatches;
}

void StepChart::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    for (std::size_t bar = 0; bar < m_bars.size(); ++bar) {
        const QRectF first = rectOf(bar, StepPart::Compute);
        painter.setPen(palette().color(QPalette::WindowText));
        painter.drawText(QRectF(0, first.top(), m_labelWidth, first.height()), Qt::AlignVCenter, m_bars[bar].label);
        painter.setPen(look::sliceInk());
        for (std::size_t at = 0; at < stepPartCount; ++at) {
            const auto part = static_cast<StepPart>(at);
            const QRectF box = rectOf(bar, part);
            const QString time = look::text(durationText(m_bars[bar].parts[part]));
            painter.fillRect(box, look::partColour(part));
            if (fontMetrics().horizontalAdvance(time) + 6 < box.width())
                painter.drawText(box, Qt::AlignCenter, time);
        }
    }
}

std::optional<std::pair<std::size_t, StepPart>> StepChart::partAt(QPointF point) const
{
    const auto bar = static_cast<std::size_t>(point.y() / barHeight());
    for (std::size_t at = 0; bar < m_bars.size() && at < stepPartCount; ++at) {
        if (rectOf(bar, static_cast<StepPart>(at)).contains(point))
            return std::pair(bar, static_cast<StepPart>(at));
    }
    return std::nullopt;
}

void StepChart::mousePressEvent(QMouseEvent* event)
{
    if (const auto hit = partAt(event->position()))
        Q_EMIT partClicked(hit->first, hit->second);
}

bool StepChart::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QString tip;
    if (const auto hit = partAt(help->pos())) {
        const Bar& bar = m_bars[hit->first];
        tip =
            look::plainTip(tr("%1: %2, %3 of %4")
                               .arg(bar.label, describe(hit->second), look::text(durationText(bar.parts[hit->second])),
                                    look::text(durationText(lengthOf(bar.parts)))));
    }
    QToolTip::showText(help->globalPos(), tip, this);
    return true;
}

} // namespace tracemend
