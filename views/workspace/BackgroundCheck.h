#pragma once

#include "core/present/CaptureCheck.h"
#include "views/common/Worker.h"

namespace tracemend {

/// Checks the whole of a capture that is open in part, with what time the other jobs leave.
class BackgroundCheck : public QObject {
    Q_OBJECT

public:
    BackgroundCheck();

    /// Starts a check, unless the one that is done or under way is of these inputs and repairs.
    void follow(const Document& document);

    /// Of the latest check that has ended, which may have been under earlier repairs. Null if there is none.
    const std::shared_ptr<const CaptureCheck>& result() const { return m_result; }
    /// Null unless one is under way.
    const Progress* progress() const { return m_worker.progress(); }
    /// Why the latest check has no result. Empty if it has one.
    const QString& failure() const { return m_failure; }

Q_SIGNALS:
    void changed();

private:
    std::shared_ptr<const Inputs> m_inputs;
    Repairs m_repairs;
    std::string m_annotation;
    std::shared_ptr<const CaptureCheck> m_result;
    QString m_failure;
    Worker m_worker{QThread::IdlePriority};
};

} // namespace tracemend
