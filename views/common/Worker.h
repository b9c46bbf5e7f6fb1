#pragma once

#include "core/base/Progress.h"

#include <QObject>
#include <QThreadPool>

#include <QThread>
#include <functional>
#include <memory>

namespace tracemend {

/// Runs jobs in the background, one at a time. Starting a job cancels the one before, and drops its result.
class Worker : public QObject {
    Q_OBJECT
public:
    /// What a job returns is run on the UI thread.
    using Finish = std::function<void()>;
    using Job = std::function<Finish(Progress&)>;

    explicit Worker(QThread::Priority priority = QThread::InheritPriority);
    /// Cancels the job that is under way, and waits until it has stopped.
    ~Worker() override;

    /// A job that throws is reported by failed().
    void start(Job job);
    void cancel();
    /// Of the job that is under way, or null.
    const Progress* progress() const { return m_progress.get(); }

    /// Whether no worker in the process has a job under way.
    static bool allIdle();

Q_SIGNALS:
    void failed(const QString& message);

private:
    Finish run(const Job& job, Progress& progress);
    void deliver(const std::shared_ptr<Progress>& progress, const Finish& finish);
    void setProgress(std::shared_ptr<Progress> progress);

    std::shared_ptr<Progress> m_progress;
    QThreadPool m_pool;
};

} // namespace tracemend
