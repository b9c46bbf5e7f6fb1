#include "views/iterations/IterationStrip.h"

#include "core/base/Format.h"
#include "views/common/Look.h"

#include "core/base/Median.h"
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
    connect(&workspace, &Workspace::changed, this, &IterationStrip::follow);
    connect(&workspace.wholeCheck(), &BackgroundCheck::changed, this, &IterationStrip::follow);
    connect(&workspace, &Workspace::opened, this, [this] {
        m_anchor = m_cursor = none;
        Q_EMIT chosenChanged();
    });
}

void IterationStrip::follow()
{
    const ScenePtr& scene = m_workspace.scene();
    if (!scene)
        return;
    const std::size_t before = m_iterations.size();
    m_iterations = scene->analysis->summary->iterations;
    if (const auto& check = m_workspace.wholeCheck().result()) {
        const std::vector<IterationSummary>& whole = check->iterations.at(m_workspace.rank());
        for (std::size_t at = 0; at < std::min(whole.size(), m_iterations.size()); ++at) {
            const bool kept = m_iterations[at].kept;
            if (!m_iterations[at].iteration.read)
                m_iterations[at] = whole[at];
            m_iterations[at].kept = kept;
            m_iterations[at].unusual = whole[at].unusual;
        }
    }

    m_kinds.clear();
    for (const IterationSummary& each : m_iterations)
        m_kinds.push_back(kindOfStep(each.iteration.name));
    if (std::ranges::adjacent_find(m_kinds, std::not_equal_to()) == m_kinds.end())
        m_kinds.clear();

    if (m_iterations.size() != before) {
        m_anchor = m_cursor = none;
        m_first = 0;
        m_count = static_cast<double>(std::max<std::size_t>(m_iterations.size(), 1));
        Q_EMIT chosenChanged();
    }
    update();
}

Nanos IterationStrip::lengthOf(Index at) const
{
    const Iteration& iteration = m_iterations[at].iteration;
    if (iteration.read || iteration.begin == noTime)
        return m_iterations[at].step.length();
    const Nanos next = at + 1 < m_iterations.size() ? m_iterations[at + 1].iteration.begin : iteration.end;
    return std::max<Nanos>(next - iteration.begin, 0);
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
    const QColor colour = entry.unusual ? look::markColour(Mark::Warning)
                          : entry.kept  ? look::accent()
                                        : look::tone(palette(), 0.4);
    const auto heightOf = [&](Nanos time) {
        return longest == 0
                   ? cell.height()
                   : std::clamp(static_cast<double>(time) / static_cast<double>(longest), 0.06, 1.0) * cell.height();
    };
    const double strength = cell.width() > 24 ? 0.3 : entry.unusual ? 1 : 0.6;
    painter.fillRect(cell.adjusted(0, cell.height() - heightOf(lengthOf(at)), 0, 0),
                     look::mix(look::tone(palette(), 0), colour, strength));
    if (iteration.partial)
        painter.fillRect(cell, QBrush(look::tone(palette(), 0.35), Qt::BDiagPattern));
    if (cell.width() < narrowCell)
        return;
    if (entry.step.deviceBusy > 0)
        painter.fillRect(QRectF(cell.left(), cell.height() - heightOf(entry.step.deviceBusy), 5, cell.height()),
                         look::edgeColour(EdgeKind::StreamOrder, palette()));
    painter.setPen(look::tone(palette(), entry.kept ? 1 : 0.55));
    painter.drawText(cellRect(at).adjusted(6, 0, 0, 0), Qt::AlignCenter, textOf(at));
}

QString IterationStrip::countsOf(Index at) const
{
    const auto share = [](Index exported, Index all, const char* noun) {
        return (exported == all ? "" : grouped(exported) + " of ") + counted(all, noun);
    };
    const IterationSummary& entry = iterations()[at];
    if (!entry.iteration.read)
        return tr("not read yet");
    const bool isOpen = m_workspace.scene()->model().wasRead(at);
    const IterationContent content =
        isOpen ? m_workspace.scene()->contents[at] : IterationContent{entry.iteration.hostOps, entry.deviceOps};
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
    if (!iteration.read)
        times << tr("host %1").arg(look::text(durationText(lengthOf(at))));
    return times.isEmpty() ? tr("no times") : times.join(", ");
}

QString IterationStrip::textOf(Index at) const
{
    const Iteration& iteration = iterations()[at].iteration;
    QString trait;
    if (iteration.partial || iterations()[at].unusual)
        trait = iteration.partial ? tr(" (partial)") : tr(" (unusual)");
    else if (at == m_workspace.document()->diagnostics.steps.typical && iterations().size() > 1 &&
             !m_workspace.document()->open)
        trait = tr(" (typical)");
    const QString number = QString::number(at);
    const QString title = number + ": " + look::text(shortened(iteration.name, 48)) + trait;
    const QString kind = number + (m_kinds.empty() ? QString() : ": " + look::text(shortened(m_kinds[at], 24))) + trait;
    const QString length =
        iterations()[at].step.timed() ? look::text(durationText(iterations()[at].step.length())) : QString();
    const QString name = m_kinds.empty() ? title : kind;
    for (const QString& text : QStringList{name + '\n' + timesOf(at) + "; " + countsOf(at), name + '\n' + timesOf(at),
                                           name + '\n' + length, kind + '\n' + length, number + '\n' + length}) {
        if (fontMetrics().size(0, text).width() + 10 < cellRect(at).width())
            return text;
    }
    return number;
}

/// Where cells are too narrow to name their kinds, each run of one kind is named at its start.
void IterationStrip::paintKinds(QPainter& painter) const
{
    double free = -1;
    painter.setPen(look::tone(palette(), 1));
    for (Index at = cellAt(0); at <= cellAt(width()) && !m_kinds.empty(); ++at) {
        if (at > cellAt(0) && m_kinds[at] == m_kinds[at - 1])
            continue;
        const double left = std::max(0.0, cellRect(at).left());
        painter.drawLine(QPointF(left, 0), QPointF(left, fontMetrics().height()));
        const QString kind = look::text(shortened(m_kinds[at], 24));
        if (left < free)
            continue;
        painter.drawText(QPointF(left + 3, fontMetrics().ascent()), kind);
        free = left + fontMetrics().horizontalAdvance(kind) + 8;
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
        const QRectF label(cellRect(at).left(), height() - fontMetrics().height(),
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
    // The usual step keeps a fair height, however long a warm-up is, and leaves room above for those that are longer.
    std::vector<Nanos> lengths;
    for (Index at = cellAt(0); at <= cellAt(width()); ++at)
        lengths.push_back(lengthOf(at));
    const bool areNarrow = cellRect(0).width() < narrowCell + 1;
    const Nanos usual = median(lengths);
    const Nanos longest = std::clamp(std::ranges::max(lengths), areNarrow ? usual * 3 / 2 : usual, 3 * usual);
    for (Index at = cellAt(0); at <= cellAt(width()); ++at)
        paintCell(painter, at, longest);
    if (areNarrow) {
        paintScale(painter);
        paintKinds(painter);
    }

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
        if (iterations()[at].unusual && cell.width() < 3)
            painter.fillRect(QRectF(cell.center().x() - 1.5, height() - 6, 3, 6), look::markColour(Mark::Warning));
    }
    if (const auto range = chosen() ? chosen() : m_workspace.document()->open) {
        painter.setPen(QPen(look::tone(palette(), hasFocus() ? 1 : 0.7), 2));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect((cellRect(range->first) | cellRect(range->second)).adjusted(0, 1, -1, -1));
    }
}

void IterationStrip::choose(Index iteration, bool extends)
{
    if (iteration >= iterations().size() || (extends && iteration == m_cursor))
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
    QToolTip::showText(
        help->globalPos(),
        look::plainTip(look::text(tip) + tr("\nA bar is a step time, orange if it is unusual; green is how long the "
                                            "device was busy.\nDrag to choose, double-click to keep, wheel to zoom")),
        this);
    return true;
}

} // namespace tracemend
