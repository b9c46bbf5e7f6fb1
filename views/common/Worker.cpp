#include "views/common/Worker.h"

#include <utility>

namespace tracemend {
namespace {

int busyWorkers = 0; // touched on the UI thread alone

} // namespace

Worker::Worker() : m_thread([this](const std::stop_token& stop) { run(stop); })
{
    connect(this, &Worker::jobEnded, this, &Worker::deliver, Qt::QueuedConnection);
}

Worker::~Worker()
{
    cancel();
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
    const std::lock_guard lock(m_mutex);
    m_next = {std::move(job), m_progress, {}};
    m_wake.notify_one();
}

void Worker::cancel()
{
    if (m_progress)
        m_progress->cancel();
    setProgress(nullptr);
}

void Worker::run(const std::stop_token& stop)
{
    for (;;) {
        std::unique_lock lock(m_mutex);
        if (!m_wake.wait(lock, stop, [this] { return m_next.job != nullptr; }))
            return;
        Task task = std::exchange(m_next, {});
        lock.unlock();
        const auto fail = [&](const QString& message) { task.finish = [this, message] { Q_EMIT failed(message); }; };
        try {
            task.progress->check();
            task.finish = task.job(*task.progress);
        } catch (const Cancelled&) {
            continue;
        } catch (const std::bad_alloc&) {
            fail(tr("Out of memory: a rank needs about a quarter of its files' size."));
        } catch (const std::exception& error) {
            fail(QString::fromUtf8(error.what()));
        }
        task.job = nullptr;
        lock.lock();
        std::swap(m_done, task);
        Q_EMIT jobEnded(QPrivateSignal());
        lock.unlock();
    }
}

void Worker::deliver()
{
    std::unique_lock lock(m_mutex);
    const Task task = std::exchange(m_done, {});
    lock.unlock();
    if (!task.progress || task.progress != m_progress)
        return;
    setProgress(nullptr);
    if (task.finish)
        task.finish();
}

} // namespace tracemend
