#pragma once

#include "core/present/Document.h"
#include "views/common/Worker.h"

namespace tracemend {

/// The background job that works on the document, with its progress. There is one at a time: starting a job cancels
/// the one before.
class Activity : public QObject {
    Q_OBJECT
public:
    enum class Kind {
        Load,            ///< Opens other traces.
        Refresh,         ///< Brings the document up to date with the repairs and the ranks in use.
        ApplySuggestions ///< Finds the repairs for Apply All Suggestions.
    };

    Activity();

    void start(Kind kind, Worker::Job job);
    /// For the user's Cancel. Sends cancelled(), which replacing a job does not.
    void cancel();
    /// Null while nothing is under way.
    const Progress* progress() const { return m_worker.progress(); }
    /// False again as soon as the load ends, fails, is cancelled or is replaced.
    bool isLoading() const { return progress() != nullptr && m_kind == Kind::Load; }

    /// Lets go of an old document off the UI thread, since freeing it takes long enough to be felt. It does not replace
    /// the job that is under way.
    void freeInBackground(DocumentPtr document, ScenePtr scene);

Q_SIGNALS:
    void cancelled();
    void failed(tracemend::Activity::Kind kind, const QString& message);

private:
    Kind m_kind = Kind::Refresh; ///< Of the latest job.
    Worker m_disposer;
    Worker m_worker;
};

} // namespace tracemend
