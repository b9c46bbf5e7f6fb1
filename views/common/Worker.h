#pragma once

#include "core/base/Progress.h"

#include <QObject>

#include <condition_variable>
#include <functional>
#include <thread>

namespace tracemend {

/// One background thread whose latest job wins: starting a job cancels the one before, and drops its result.
class Worker : public QObject {
    Q_OBJECT
public:
    /// What a job returns is run on the UI thread.
    using Finish = std::function<void()>;
    using Job = std::function<Finish(Progress&)>;

    Worker();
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
    /// From the worker's thread.
    void jobEnded(QPrivateSignal);

private:
    struct Task {
        Job job;
        std::shared_ptr<Progress> progress;
        Finish finish;
    };

    void run(const std::stop_token& stop);
    void deliver();
    void setProgress(std::shared_ptr<Progress> progress);

    std::shared_ptr<Progress> m_progress;
    std::mutex m_mutex;
    std::condition_variable_any m_wake;
    Task m_next;
    Task m_done;
    std::jthread m_thread;
};

} // namespace tracemend
