// Uses the real window on one input, and prints what it measured as JSON.

#include "core/base/Json.h"
#include "tests/bench/Stopwatch.h"
#include "tests/views/Driver.h"
#include "views/links/LinksCanvas.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QLineEdit>
#include <QTabWidget>
#include <QTemporaryDir>
#include <QTimer>

#include <iostream>

#include <sys/resource.h>

using namespace tracemend;

namespace {

/// Until all the work that an action starts is done, with no polling interval in the figure.
double untilIdle(const std::function<void()>& action)
{
    return millisecondsOf([&] {
        action();
        while (!Worker::allIdle())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    });
}

double percentile(std::vector<double> values, double share)
{
    std::ranges::sort(values);
    return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

double peakBytes()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024;
}

class Bench {
public:
    explicit Bench(const QString& input)
    {
        QObject::connect(&m_heart, &QTimer::timeout,
                         [this] { m_longestStall = std::max(m_longestStall, m_sinceBeat.restart()); });
        m_sinceBeat.start();
        m_heart.start(5);
        m_figures["open_ms"] = untilChanged([&] { m_user.window.openPaths({input}); });
    }

    /// While the whole capture is being checked, as it is just after opening.
    void visitIterations()
    {
        const auto count = static_cast<Index>(m_user.scene().model().iterations->list.size());
        std::vector<double> times;
        for (Index sixth = 1; sixth <= 5; ++sixth)
            times.push_back(untilChanged([&] {
                m_workspace.revealIterations({count / 6 * sixth, count / 6 * sixth});
            }));
        m_figures["iteration_ms"] = percentile(times, 0.5);
    }

    void awaitCheck()
    {
        m_figures["check_ms"] = untilIdle([] {});
    }

    void browse()
    {
        std::vector<double> selections;
        for (Index sixth = 1; sixth <= 5; ++sixth)
            selections.push_back(untilIdle([&] { m_workspace.selection().select({deviceOpAt(sixth)}, true); }));
        m_figures["select_ms"] = percentile(selections, 1);
        auto* search = m_user.find<QLineEdit>("search");
        m_figures["search_ms"] = untilIdle([&] { search->setText("conv"); });
        untilIdle([&] { search->clear(); });
        m_figures["frame_p99_ms"] = slowFrame();
    }

    /// Opens the links, a transfer on all its ranks and the picture of an iteration.
    void visitViews()
    {
        std::vector<double> openings;
        std::vector<double> frames;
        auto* tabs = m_user.find<QTabWidget>("traceViews");
        auto* links = m_user.find<LinksCanvas>("links");
        openings.push_back(untilIdle([&] { tabs->setCurrentIndex(1); }));
        for (int zoom = 0; zoom < 100; ++zoom) {
            frames.push_back(millisecondsOf([&] { links->repaint(); }));
            QTest::keyClick(links, zoom < 50 ? Qt::Key_W : Qt::Key_S);
            m_sinceBeat.restart();
        }
        tabs->setCurrentIndex(0);

        const MultiRankReplay& together = m_workspace.document()->diagnostics.multiRank;
        if (!together.collectives.empty())
            openings.push_back(untilIdle([&] { m_workspace.showTransfer(together.collectives.back()); }));
        m_figures["views_frame_p99_ms"] = std::max(percentile(frames, 0.99), slowFrame());
        openings.push_back(untilIdle([&] { m_workspace.selection().select({}); }));
        m_figures["views_open_ms"] = percentile(openings, 1);
    }

    /// Each kind of repair and its undoing, at three places.
    void repair()
    {
        const Trace& trace = *m_user.scene().model().trace;
        std::map<std::string, std::vector<double>> times;
        for (const Index sixth : {1, 3, 5}) {
            const OpIndex kernel = deviceOpAt(sixth);
            const OpIndex host = trace.ops[kernel].parent;
            m_workspace.selection().select({kernel}, true);
            const std::pair<const char*, Repair> repairs[] = {
                {"unlink", makeRepair<action::Unlink>(trace, {kernel})},
                {"link", makeRepair<action::Link>(trace, {kernel}, trace.ops[host].parent)},
                {"drop", makeRepair<action::Drop>(trace, {host})},
                {"kernel time", makeSetTime(trace, {kernel}, {}, trace.ops[kernel].duration / 2)},
                {"operator time", makeSetTime(trace, {host}, {}, trace.ops[host].duration / 2)},
                {"reparent", makeRepair<action::Reparent>(trace, {host}, trace.tracks[trace.ops[host].track].root)},
                {"dependency", makeEdgeRepair<action::RemoveDependency>(trace, {{host, kernel}})}};
            for (const auto& entry : repairs) {
                times[entry.first].push_back(untilChanged([&] { m_workspace.apply({entry.second}); }));
                times[entry.first].push_back(untilChanged([&] { m_workspace.undo(); }));
            }
        }
        for (const auto& [name, each] : times)
            m_figures["repair_ms"][name] = percentile(each, 0.5);
    }

    Json figures()
    {
        m_figures["stall_ms"] = m_longestStall;
        m_figures["peak_bytes"] = peakBytes();
        return m_figures;
    }

private:
    OpIndex deviceOpAt(Index sixth)
    {
        const std::vector<const DeviceSchedule::Slot*>& launches = m_user.scene().model().schedule->byLaunch;
        return launches[launches.size() / 6 * sixth]->op;
    }

    /// Until the new problems are listed and the timeline is drawn again. The graph's layout, and the check of the
    /// whole capture, follow by themselves.
    double untilChanged(const std::function<void()>& action)
    {
        QEventLoop loop;
        QObject::connect(&m_workspace, &Workspace::changed, &loop, &QEventLoop::quit);
        const double taken = millisecondsOf([&] {
            action();
            loop.exec();
            QCoreApplication::processEvents();
        });
        while (m_workspace.activity().progress())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        return taken;
    }

    double slowFrame()
    {
        const TimelineLayout& timeline = m_user.timeline().tracks();
        const Nanos whole = timeline.wholeEnd() - timeline.wholeBegin();
        std::vector<double> frames;
        for (Nanos length = whole; length > 10 * microsecond; length = length * 3 / 4) {
            for (Nanos tenth = 0; tenth < 10; ++tenth) {
                const Nanos begin = timeline.wholeBegin() + (whole - length) / 10 * tenth;
                m_user.timeline().showTime(begin, begin + length);
                frames.push_back(millisecondsOf([&] { m_user.timeline().viewport()->repaint(); }));
                m_sinceBeat.restart(); // this loop keeps the UI thread from its events; the product does not
            }
        }
        return percentile(frames, 0.99);
    }

    Driver m_user{{1920, 1080}};
    Workspace& m_workspace = m_user.workspace();
    Json m_figures;
    QElapsedTimer m_sinceBeat;
    qint64 m_longestStall = 0;
    QTimer m_heart;
};

} // namespace

int main(int argc, char** argv)
{
    const QTemporaryDir home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"})
        qputenv(variable, home.path().toUtf8());
    const QApplication application(argc, argv);
    const QStringList arguments = QCoreApplication::arguments();
    if (arguments.size() < 2) {
        std::cerr << "usage: window-bench INPUT [iterations|repair|check|browse|views]...\n";
        return 2;
    }
    Bench bench(arguments[1]);
    for (const QString& step : arguments.mid(2)) {
        if (step == "iterations")
            bench.visitIterations();
        else if (step == "check")
            bench.awaitCheck();
        else if (step == "browse")
            bench.browse();
        else if (step == "views")
            bench.visitViews();
        else if (step == "repair")
            bench.repair();
        else
            qFatal("there is no step %s", qPrintable(step));
    }
    std::cout << jsonText(bench.figures()) << '\n';
}
