#include "views/workspace/Activity.h"

#include "core/base/Memory.h"

namespace tracemend {

Activity::Activity()
{
    connect(&m_worker, &Worker::failed, this, [this](const QString& message) { Q_EMIT failed(m_kind, message); });
}

void Activity::start(Kind kind, Worker::Job job)
{
    m_kind = kind;
    m_worker.start(std::move(job));
}

void Activity::cancel()
{
    m_worker.cancel();
    Q_EMIT cancelled();
}

void Activity::freeInBackground(DocumentPtr document, ScenePtr scene)
{
    m_disposer.start([document = std::move(document), scene = std::move(scene)](Progress&) mutable {
        scene.reset();
        document.reset();
        giveBackMemory();
        return Worker::Finish();
    });
}

} // namespace tracemend
