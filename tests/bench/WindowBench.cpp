// Uses the real window on one input, and prints what it measured as JSON. With a prefix, it also repairs the first
// problem, trims and exports.

#include "tests/views/Driver.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QLineEdit>
#include <QTemporaryDir>
#include <QTimer>

#include <iostream>

#include <sys/resource.h>

using namespace tracemend;

namespace {

double millisecondsOf(const std::function<void()>& action)
{
    QElapsedTimer timer;
    timer.start();
    action();
    return static_cast<double>(timer.nsecsElapsed()) / millisecond;
}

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

double slowFrame(Driver& user)
{
    const TimelineLayout& tracks = user.timeline().tracks();
    const Nanos whole = tracks.wholeEnd() - tracks.wholeBegin();
    std::vector<double> frames;
    for (Nanos length = whole; length > 10 * microsecond; length = length * 3 / 4) {
        for (Nanos tenth = 0; tenth < 10; ++tenth) {
            const Nanos begin = tracks.wholeBegin() + (whole - length) / 10 * tenth;
            user.timeline().showTime(begin, begin + length);
            frames.push_back(millisecondsOf([&] { user.timeline().viewport()->repaint(); }));
        }
    }
    return percentile(frames, 0.99);
}

void repairTrimAndExport(Driver& user, const QString& prefix, Json& figures)
{
    user.clickRow("problems", 0);
    figures["problem"] = user.workspace().problem()->title;
    figures["suggestion_ms"] = millisecondsOf([&] { user.click("applySuggestion"); });
    figures["trim_ms"] = millisecondsOf([&] { user.click("keepTypical"); });
    user.click("exportButton");
    user.find<QLineEdit>("prefix")->setText(prefix);
    figures["export_ms"] = millisecondsOf([&] { user.click("exportNow"); });
}

} // namespace

int main(int argc, char** argv)
{
    const QTemporaryDir home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"})
        qputenv(variable, home.path().toUtf8());
    const QApplication application(argc, argv);
    const QStringList arguments = QCoreApplication::arguments();
    if (arguments.size() < 2) {
        std::cerr << "usage: window-bench INPUT [PREFIX]\n";
        return 2;
    }
    Driver user({1920, 1080});
    Workspace& workspace = user.workspace();
    QElapsedTimer sinceBeat;
    qint64 longestStall = 0;
    QTimer heart;
    QObject::connect(&heart, &QTimer::timeout, [&] { longestStall = std::max(longestStall, sinceBeat.restart()); });
    sinceBeat.start();
    heart.start(5);

    Json figures = {{"open_ms", untilIdle([&] { user.window.openPaths({arguments[1]}); })}};
    figures["open_peak_bytes"] = peakBytes();
    const std::shared_ptr<const Trace> trace = user.scene().model().trace;
    std::vector<double> selections;
    std::vector<double> repairs;
    for (OpIndex nth = 1; nth <= 5; ++nth) {
        const OpIndex op = trace->deviceBegin + (trace->ops.size() - trace->deviceBegin) / 6 * nth;
        selections.push_back(untilIdle([&] { workspace.select({op}, true); }));
    }
    workspace.select({});
    for (const RepairKind kind : {RepairKind::Unlink, RepairKind::Drop}) {
        for (const bool undoes : {false, true}) {
            QEventLoop loop;
            QObject::connect(&workspace, &Workspace::changed, &loop, &QEventLoop::quit);
            repairs.push_back(millisecondsOf([&] {
                undoes ? workspace.undoStack().undo()
                       : workspace.apply({makeRepair(*trace, kind, {trace->deviceBegin + 100})});
                loop.exec();
            }));
            Driver::settle();
        }
    }
    figures["select_ms"] = percentile(selections, 1);
    figures["repair_ms"] = percentile(repairs, 1);
    figures["stall_ms"] = longestStall;
    figures["frame_p99_ms"] = slowFrame(user);
    if (arguments.size() > 2)
        repairTrimAndExport(user, arguments[2], figures);
    figures["peak_bytes"] = peakBytes();
    std::cout << jsonText(figures) << '\n';
}
