#include "views/workspace/BackgroundCheck.h"

namespace tracemend {

BackgroundCheck::BackgroundCheck()
{
    connect(&m_worker, &Worker::failed, this, [this](const QString& message) {
        m_failure = message;
        m_result.reset();
        Q_EMIT changed();
    });
}

void BackgroundCheck::follow(const Document& document)
{
    const std::shared_ptr<const Inputs> inputs = document.open ? document.inputs : nullptr;
    const Repairs repairs = withoutTrimming(document.repairs);
    if (inputs == m_inputs && repairs == m_repairs)
        return;
    if (inputs != m_inputs || document.part().annotation != m_annotation)
        m_result.reset();
    m_inputs = inputs;
    m_repairs = repairs;
    m_annotation = document.part().annotation;
    m_failure.clear();
    if (!inputs)
        return m_worker.cancel();

    m_worker.start([this, inputs, repairs](Progress& progress) {
        return [this, result = std::make_shared<const CaptureCheck>(checkCapture(*inputs, repairs, progress))] {
            m_result = result;
            Q_EMIT changed();
        };
    });
}

} // namespace tracemend
