#include "views/common/Worker.h"

#include <utility>

namespace tracemend {
namespace {

int busyWorkers = 0; // touched on the UI thread alone

} // namespace

Worker::Worker(QThread::Priority priority)
{
    m_pool.setThreadPriority(priority);
    // With one thread, a cancelled job has let go of its memory and its files before the next one begins.
    m_pool.setMaxThreadCount(1);
}

Worker::~Worker()
{
    cancel();
    m_pool.waitForDone();
}

bool Worker::allIdle()
{
    return busyWorkers == 0;
}

void Worker::setProgress(std::shared_ptr<Progress> progress)
{
    busyWorkers += (progress ? 1 : 0) - (m_progress ? 1 : 0);
    m_progress = std::move(progress);
}

void Worker::start(Job job)
{
    cancel();
    setProgress(std::make_shared<Progress>());
    m_pool.start([this, job = std::move(job), progress = m_progress]() mutable {
        Finish finish = run(std::exchange(job, nullptr), *progress);
        QMetaObject::invokeMethod(
            this, [this, progress, finish = std::move(finish)] { deliver(progress, finish); }, Qt::QueuedConnection);
    });
}

void Worker::cancel()
{
    if (m_progress)
        m_progress->cancel();
    setProgress(nullptr);
}

Worker::Finish Worker::run(const Job& job, Progress& progress)
{
    const auto failWith = [this](const QString& message) { return [this, message] { Q_EMIT failed(message); }; };
    try {
        progress.check();
        Finish finish = job(progress);
        // A result that is no longer wanted is freed here, and not on the UI thread.
        progress.check();
        return finish;
    } catch (const Cancelled&) {
        return nullptr;
    } catch (const std::bad_alloc&) {
        return failWith(tr("Out of memory: a rank needs about a quarter of its files' size."));
    } catch (const std::exception& error) {
        return failWith(QString::fromUtf8(error.what()));
    }
}

void Worker::deliver(const std::shared_ptr<Progress>& progress, const Finish& finish)
{
    const bool isLatestJob = progress == m_progress;
    if (!isLatestJob)
        return;
    setProgress(nullptr);
    if (finish)
        finish();
}

} // namespace tracemend
