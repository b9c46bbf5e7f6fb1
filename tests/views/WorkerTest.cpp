#include "tests/Suites.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"

#include <QScopeGuard>
#include <QSemaphore>
#include <QThread>

using namespace tracemend;

namespace {

/// A job that runs until it is cancelled.
Worker::Job endlessJob(QSemaphore& started, std::atomic<bool>& stopped)
{
    return [&](Progress& progress) -> Worker::Finish {
        const auto onExit = qScopeGuard([&] { stopped = true; });
        started.release();
        for (;;) {
            progress.check();
            QThread::yieldCurrentThread();
        }
    };
}

} // namespace

/// Jobs in the background.
class WorkerTest : public WindowSuite {
    Q_OBJECT

private Q_SLOTS:
    void onlyTheLatestJobDeliversItsResult()
    {
        QSemaphore started;
        std::atomic<bool> stopped = false;
        QStringList delivered;
        Worker worker;
        worker.start([&](Progress&) { return [&] { delivered << "finished, then replaced"; }; });
        worker.start(endlessJob(started, stopped));
        started.acquire();
        worker.start([&](Progress&) {
            const bool ranAlone = stopped;
            return [&, ranAlone] { delivered << (ranAlone ? "latest" : "latest, beside the one before"); };
        });
        Driver::settle();
        QCOMPARE(delivered, QStringList{"latest"});
    }

    void workerStopsItsJobBeforeItIsDestroyed()
    {
        QSemaphore started;
        std::atomic<bool> stopped = false;
        {
            Worker worker;
            worker.start(endlessJob(started, stopped));
            started.acquire();
        }
        QVERIFY(stopped.load());
        QVERIFY(Worker::allIdle());
    }
};

TRACEMEND_SUITE(WorkerTest)

#include "WorkerTest.moc"
