#include "views/iterations/IterationStrip.h"

#include "core/job/Report.h"
#include "views/common/Look.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace tracemend {

IterationStrip::IterationStrip(Workspace& workspace) : m_workspace(workspace)
{
    setObjectName("iterations");
    setAccessibleName(tr("Iterations"));
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    connect(&workspace, &Workspace::changed, this, [this] {
        const auto now = m_workspace.scene() ? m_workspace.scene()->model().iterations : nullptr;
        if (const auto before = std::exchange(m_shown, now);
            now && (!before || before->list.size() != now->list.size())) {
            m_anchor = m_cursor = none;
            m_first = 0;
            m_count = static_cast<double>(std::max<std::size_t>(now->list.size(), 1));
            Q_EMIT chosenChanged();
        }
        update();
    });
}

const std::vector<IterationSummary>& IterationStrip::iterations() const
{
    static const std::vector<IterationSummary> nothing;
    return m_workspace.scene() ? m_workspace.scene()->analysis->summary->iterations : nothing;
}

std::optional<std::pair<Index, Index>> IterationStrip::chosen() const
{
    return m_cursor == none ? std::nullopt
                            : std::optional(std::pair(std::min(m_anchor, m_cursor), std::max(m_anchor, m_cursor)));
}

QRectF IterationStrip::cellRect(Index iteration) const
{
    return {(iteration - m_first) * width() / m_count, 0, width() / m_count, static_cast<double>(height())};
}

Index IterationStrip::cellAt(double x) const
{
    return iterations().empty() ? none
                                : static_cast<Index>(std::clamp(m_first + x / width() * m_count, 0.0,
                                                                static_cast<double>(iterations().size() - 1)));
}

void IterationStrip::paintCell(QPainter& painter, Index at, Nanos longest) const
{
    const IterationSummary& entry = iterations()[at];
    const Iteration& iteration = entry.iteration;
    QRectF cell = cellRect(at);
    cell.setWidth(std::max(1.0, cell.width() - (cell.width() > 3 ? 1 : 0)));
    const QColor colour = entry.kept ? look::accent() : look::tone(palette(), 0.4);
    const double share =
        longest == 0 ? 1 : static_cast<double>(iteration.end - iteration.begin) / static_cast<double>(longest);
    painter.fillRect(cell, look::mix(look::tone(palette(), 0), colour, 0.1));
    painter.fillRect(cell.adjusted(0, (1 - std::max(share, 0.06)) * cell.height(), 0, 0),
                     look::mix(look::tone(palette(), 0), colour, cell.width() > 24 ? 0.3 : 0.65));
    if (iteration.partial)
        painter.fillRect(cell, QBrush(look::tone(palette(), 0.35), Qt::BDiagPattern));
    painter.setPen(look::tone(palette(), entry.kept ? 1 : 0.55));
    const QString trait = iteration.partial                                   ? tr("partial")
                          : iteration.unusual                                 ? tr("unusual")
                          : at == m_shown->typical && iterations().size() > 1 ? tr("typical")
                                                                              : QString();
    const QString length =
        iteration.begin == noTime ? tr("no times") : look::text(durationText(iteration.end - iteration.begin));
    if (cell.width() < 20)
        return;
    std::string counts = counted(iteration.hostOps, "op");
    if (!m_workspace.scene()->trace().launches.empty())
        counts += ", " + counted(entry.deviceOps, "kernel");
    for (const QString& text : {tr("%1: %2  %3\n%4").arg(at).arg(length, trait, look::text(counts)),
                                QString("%1 %2\n%3").arg(at).arg(trait, length), QString::number(at)}) {
        if (fontMetrics().size(0, text).width() + 4 < cell.width()) {
            painter.drawText(cell, Qt::AlignCenter, text);
            break;
        }
    }
}

void IterationStrip::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    if (iterations().empty())
        return;
    Nanos longest = 0;
    for (Index at = cellAt(0); at <= cellAt(width()); ++at)
        longest = std::max(longest, iterations()[at].iteration.end - iterations()[at].iteration.begin);
    for (Index at = cellAt(0); at <= cellAt(width()); ++at)
        paintCell(painter, at, longest);
    // Marks come last, so that no neighbour in a crowd hides one.
    painter.setRenderHint(QPainter::Antialiasing);
    const bool trimmed = !m_workspace.scene()->model().state.trim.keepsAll();
    for (Index at = cellAt(0); at <= cellAt(width()); ++at) {
        const QRectF cell = cellRect(at);
        if (iterations()[at].kept && trimmed)
            painter.fillRect(QRectF(cell.left() - 1, 0, cell.width() + 2, 4), palette().link());
        if (iterations()[at].problemOps > 0)
            look::drawMark(painter, Mark::Warning, {std::max(cell.center().x(), cell.right() - 10), 8}, 5);
        if (cell.width() < 70 && (iterations()[at].iteration.unusual || iterations()[at].iteration.partial))
            painter.fillRect(QRectF(cell.center().x() - 1.5, height() - 4, 3, 4), look::tone(palette(), 1));
    }
    if (const auto range = chosen()) {
        painter.setPen(QPen(look::tone(palette(), hasFocus() ? 1 : 0.7), 2));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect((cellRect(range->first) | cellRect(range->second)).adjusted(0, 1, -1, -1));
    }
}

void IterationStrip::choose(Index iteration, bool extends)
{
    if (iteration >= iterations().size())
        return;
    m_cursor = iteration;
    m_anchor = extends && m_anchor != none ? m_anchor : iteration;
    m_first = std::clamp<double>(m_first, iteration + 1 - m_count, iteration);
    const Nanos begin = iterations()[chosen()->first].iteration.begin;
    const Nanos end = iterations()[chosen()->second].iteration.end;
    if (begin != noTime && end != noTime)
        m_workspace.selection().revealTime(begin, end);
    Q_EMIT chosenChanged();
    update();
}

void IterationStrip::mousePressEvent(QMouseEvent* event)
{
    choose(cellAt(event->position().x()), event->modifiers() & Qt::ShiftModifier);
}

void IterationStrip::mouseMoveEvent(QMouseEvent* event)
{
    choose(cellAt(event->position().x()), true);
}

void IterationStrip::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    if (chosen())
        m_workspace.keepIterations(chosen());
}

void IterationStrip::wheelEvent(QWheelEvent* event)
{
    const auto all = static_cast<double>(std::max<std::size_t>(iterations().size(), 1));
    const double share = event->position().x() / width();
    const double pivot = m_first + share * m_count;
    m_count = std::clamp(m_count * (event->angleDelta().y() > 0 ? 0.7 : 1 / 0.7), std::min(all, 6.0), all);
    m_first = std::clamp(pivot - share * m_count, 0.0, all - m_count);
    update();
}

void IterationStrip::keyPressEvent(QKeyEvent* event)
{
    const std::map<int, std::int64_t> steps = {{Qt::Key_Left, -1},         {Qt::Key_Right, 1},
                                               {Qt::Key_PageUp, -20},      {Qt::Key_PageDown, 20},
                                               {Qt::Key_Home, -(1 << 30)}, {Qt::Key_End, 1 << 30}};
    if (steps.contains(event->key()) && !iterations().empty())
        choose(static_cast<Index>(
                   std::clamp<std::int64_t>((m_cursor == none ? -1 : std::int64_t{m_cursor}) + steps.at(event->key()),
                                            0, std::ssize(iterations()) - 1)),
               event->modifiers() & Qt::ShiftModifier);
    else if (event->key() == Qt::Key_Return && chosen())
        m_workspace.keepIterations(chosen());
    else
        QWidget::keyPressEvent(event);
}

bool IterationStrip::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip || iterations().empty())
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const Index at = cellAt(help->pos().x());
    const IterationSummary& entry = iterations()[at];
    const std::string tip = std::to_string(at) + ": " + shortened(entry.iteration.name) +
                            (entry.iteration.partial   ? " (partial)"
                             : entry.iteration.unusual ? " (its length or its number of operators is unusual)"
                                                       : "") +
                            '\n' + counted(entry.iteration.hostOps, "operator") + ", " +
                            counted(entry.deviceOps, "device op") + ", " + grouped(entry.problemOps) +
                            " with problems\n" +
                            (entry.kept && m_workspace.scene()->analysis->replay
                                 ? timingText(entry.timing)
                                 : durationText(entry.iteration.end - entry.iteration.begin)) +
                            (entry.kept ? "" : ", not kept");
    QToolTip::showText(help->globalPos(),
                       look::plainTip(look::text(tip) + tr("\nDrag to choose, double-click to keep, wheel to zoom")),
                       this);
    return true;
}

} // namespace tracemend
