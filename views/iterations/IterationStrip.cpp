#include "views/iterations/IterationStrip.h"

#include "core/base/Format.h"
#include "views/common/Look.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace tracemend {
namespace {

/// A narrower cell has no room for its number.
constexpr double narrowCell = 36;

} // namespace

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
    const double share = longest == 0 ? 1 : static_cast<double>(entry.step.length()) / static_cast<double>(longest);
    painter.fillRect(cell, look::mix(look::tone(palette(), 0), colour, 0.1));
    painter.fillRect(cell.adjusted(0, (1 - std::max(share, 0.06)) * cell.height(), 0, 0),
                     look::mix(look::tone(palette(), 0), colour, cell.width() > 24 ? 0.3 : 0.65));
    if (iteration.partial)
        painter.fillRect(cell, QBrush(look::tone(palette(), 0.35), Qt::BDiagPattern));
    if (const Nanos device = entry.step.deviceBusy; device > 0 && longest > 0) {
        const double top = (1 - static_cast<double>(device) / static_cast<double>(longest)) * (cell.height() - 2);
        painter.fillRect(QRectF(cell.left(), top, std::min(cell.width(), 6.0), cell.width() > 6 ? cell.height() : 2),
                         look::edgeColour(EdgeKind::StreamOrder, palette()));
    }
    if (cell.width() >= narrowCell)
        paintText(painter, at);
}

QString IterationStrip::countsOf(Index at) const
{
    const auto share = [](Index exported, Index all, const char* noun) {
        return (exported == all ? "" : grouped(exported) + " of ") + counted(all, noun);
    };
    const IterationContent& content = m_workspace.scene()->contents[at];
    const IterationSummary& entry = iterations()[at];
    const std::string onDevice =
        entry.deviceOps == 0 ? "" : ", " + share(content.deviceOps, entry.deviceOps, "device op");
    return look::text(share(content.operators, entry.iteration.hostOps, "operator") + onDevice);
}

QString IterationStrip::timesOf(Index at) const
{
    const Iteration& iteration = iterations()[at].iteration;
    const Step& step = iterations()[at].step;
    QStringList times;
    if (step.timed())
        times << tr("step %1").arg(look::text(durationText(step.length())));
    if (step.deviceBusy > 0 && iteration.begin != noTime)
        times << tr("host %1").arg(look::text(durationText(iteration.end - iteration.begin)));
    if (step.deviceBusy > 0)
        times << tr("device %1").arg(look::text(durationText(step.deviceBusy)));
    return times.isEmpty() ? tr("no times") : times.join(", ");
}

/// The fullest text that fits.
void IterationStrip::paintText(QPainter& painter, Index at) const
{
    const Iteration& iteration = iterations()[at].iteration;
    QString trait;
    if (iteration.partial || iterations()[at].unusual)
        trait = iteration.partial ? tr(" (partial)") : tr(" (unusual)");
    else if (at == m_workspace.document()->diagnostics.steps.typical && iterations().size() > 1)
        trait = tr(" (typical)");
    const QString number = QString::number(at);
    const QString title = number + ": " + look::text(shortened(iteration.name, 48)) + trait;
    const QString length =
        iterations()[at].step.timed() ? look::text(durationText(iterations()[at].step.length())) : QString();
    const QRectF room = cellRect(at).adjusted(6, 0, 0, 0);
    painter.setPen(look::tone(palette(), iterations()[at].kept ? 1 : 0.55));
    for (const QString& text :
         QStringList{title + '\n' + timesOf(at) + "; " + countsOf(at), title + '\n' + timesOf(at),
                     title + '\n' + length, number + trait + '\n' + length, number + '\n' + length, number}) {
        if (fontMetrics().size(0, text).width() + 4 < room.width()) {
            painter.drawText(room, Qt::AlignCenter, text);
            return;
        }
    }
}

/// Where cells are too narrow for their numbers, round ones are marked.
void IterationStrip::paintScale(QPainter& painter) const
{
    Index step = 10;
    while (step * cellRect(0).width() < 60)
        step *= QString::number(step).startsWith('1') ? 5 : 2;
    painter.setPen(look::tone(palette(), 1));
    for (Index at = cellAt(0) / step * step; at <= cellAt(width()); at += step) {
        const QString number = QString::number(at);
        const QRectF label(cellRect(at).left(), height() - fontMetrics().height() - 5,
                           fontMetrics().horizontalAdvance(number) + 5, fontMetrics().height());
        painter.fillRect(label, palette().base());
        painter.drawLine(label.topLeft(), label.bottomLeft());
        painter.drawText(label, Qt::AlignCenter, number);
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
        longest = std::max({longest, iterations()[at].step.length(), iterations()[at].step.deviceBusy});
    for (Index at = cellAt(0); at <= cellAt(width()); ++at)
        paintCell(painter, at, longest);
    if (cellRect(0).width() < narrowCell + 1)
        paintScale(painter);

    // Marks come last, so that no neighbour in a crowd hides one.
    painter.setRenderHint(QPainter::Antialiasing);
    double lastMark = -100;
    const bool trimmed = !m_workspace.scene()->model().state.trim.keepsAll();
    for (Index at = cellAt(0); at <= cellAt(width()); ++at) {
        const QRectF cell = cellRect(at);
        if (iterations()[at].kept && trimmed)
            painter.fillRect(QRectF(cell.left() - 1, 0, cell.width() + 2, 4), palette().link());
        if (const double x = std::max(cell.center().x(), cell.right() - 10);
            iterations()[at].problemOps > 0 && x > lastMark + 10) {
            look::drawMark(painter, Mark::Warning, {x, 8}, 5);
            lastMark = x;
        }
        if (cell.width() < 70 && (iterations()[at].unusual || iterations()[at].iteration.partial))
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
    m_workspace.revealIterations(*chosen());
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
                            (entry.iteration.partial ? " (partial)"
                             : entry.unusual         ? " (its length or its number of operators is unusual)"
                                                     : "") +
                            '\n' + countsOf(at).toStdString() + " to export, " + grouped(entry.problemOps) +
                            " with problems\n" + timesOf(at).toStdString() + (entry.kept ? "" : ", not kept");
    QToolTip::showText(help->globalPos(),
                       look::plainTip(look::text(tip) + tr("\nDrag to choose, double-click to keep, wheel to zoom")),
                       this);
    return true;
}

} // namespace tracemend
