#include "app/window/MainWindow.h"
#include "views/common/Look.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QTabWidget>
#include <QTimer>

#include <cstdio>

namespace {

using namespace tracemend;

constexpr int unusable = 2;

/// Brings forward the panel with this title. Returns whether there is one.
bool showPanel(const MainWindow& window, const QString& title)
{
    auto* panels = window.findChild<QTabWidget*>("panels");
    for (int tab = 0; tab < panels->count(); ++tab) {
        if (panels->tabText(tab).startsWith(title, Qt::CaseInsensitive)) {
            panels->setCurrentIndex(tab);
            return true;
        }
    }
    return false;
}

/// Saves the window once everything has been loaded and laid out. It shows the panel, or else the problem, which
/// counts from 1.
void takeScreenshot(MainWindow& window, const QString& fileName, std::size_t problem, const QString& panel)
{
    const auto fail = [](const QString& message) {
        std::fprintf(stderr, "tracemend: %s\n", qPrintable(message));
        QCoreApplication::exit(unusable);
    };
    QObject::connect(&window.workspace(), &Workspace::failed, &window, fail);
    QObject::connect(&window.workspace(), &Workspace::ambiguous, &window,
                     [fail](const AmbiguousInputs& doubt) { fail(look::text(doubt.what())); });
    const auto prepare = [&window, problem, panel, fail] {
        const std::size_t count = window.workspace().problems().size();
        if (problem == 0 || problem > std::max<std::size_t>(count, 1))
            fail(QString("--problem counts from 1, and the list has %1").arg(count));
        else if (panel.isEmpty())
            window.workspace().selection().selectProblem(problem - 1);
        else if (!showPanel(window, panel))
            fail("there is no panel " + panel);
    };
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, &window, [&window, fileName, prepare, fail, prepared = false]() mutable {
        if (!Worker::allIdle())
            return;
        if (!std::exchange(prepared, true))
            prepare();
        else if (window.grab().save(fileName))
            QCoreApplication::exit(0);
        else
            fail("cannot write " + fileName);
    });
    timer->start(100);
}

} // namespace

int main(int argc, char** argv)
{
    // Help, the version and a screenshot need no display, and Qt would abort for want of one.
    const bool headless = qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
                          qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
    if (headless)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QCoreApplication::setOrganizationName("tracemend");
    QCoreApplication::setApplicationName("tracemend");
    QCoreApplication::setApplicationVersion(TRACEMEND_VERSION);
    QGuiApplication::setWindowIcon(QIcon(":/tracemend.svg"));

    QCommandLineParser parser;
    parser.setApplicationDescription("Inspects and repairs PyTorch traces, and exports Chakra ETs.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("INPUT", "Traces or folders of them, plain or gzip, in any order", "[INPUT...]");
    parser.addOptions({{"sample", "Open the built-in sample"},
                       {"repairs", "Replay a saved list of repairs", "FILE"},
                       {"screenshot", "Save a picture of the window, and exit", "FILE.png"},
                       {"problem", "The problem to select for the picture; by default the first", "N", "1"},
                       {"panel", "The panel for the picture, such as collectives, in place of a problem", "NAME"}});
    if (!parser.parse(QCoreApplication::arguments())) {
        std::fprintf(stderr, "tracemend: %s\n", qPrintable(parser.errorText()));
        return unusable;
    }
    parser.process(application);
    if (headless && !parser.isSet("screenshot")) {
        std::fputs("tracemend: there is no display; tracemend-cli works without one\n", stderr);
        return unusable;
    }

    MainWindow window;
    window.show();
    if (parser.isSet("repairs")) {
        Workspace& workspace = window.workspace();
        const auto load = [&workspace, path = look::pathOf(parser.value("repairs"))] {
            try {
                workspace.loadRepairs(path);
            } catch (const Failure& failure) {
                workspace.reportFailure(look::text(failure.what()));
            }
        };
        QObject::connect(&workspace, &Workspace::opened, &window, load, Qt::SingleShotConnection);
    }
    if (parser.isSet("sample"))
        window.openSample(Sample::Capture);
    else
        window.openPaths(parser.positionalArguments());
    if (parser.isSet("screenshot"))
        takeScreenshot(window, parser.value("screenshot"), parser.value("problem").toUInt(), parser.value("panel"));
    return QApplication::exec();
}
