#include "views/dialogs/ReportDialog.h"

#include "views/common/Look.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QPushButton>
#include <QSpinBox>

namespace tracemend {

ReportDialog::ReportDialog(ProblemReport report, std::vector<Path> inputs, QWidget* parent)
    : TextDialog(look::text(report.problem().title), {}, parent), m_report(std::move(report)),
      m_inputs(std::move(inputs)), m_part(new QSpinBox)
{
    const auto parts = static_cast<int>(m_report.partCount());
    m_part->setObjectName("part");
    m_part->setRange(1, parts);
    m_part->setPrefix(tr("Part "));
    m_part->setSuffix(tr(" of %1").arg(parts));
    m_part->setKeyboardTracking(false);
    auto* saveAll = new QPushButton(tr("&Save All…"));
    saveAll->setAutoDefault(false);
    bar().insertWidget(1, m_part);
    bar().addWidget(saveAll);
    setTabOrder(bar().itemAt(0)->widget(), m_part);
    m_part->setVisible(parts > 1);
    if (parts > 1)
        copyButton().setText(tr("&Copy This Part"));

    connect(m_part, &QSpinBox::valueChanged, this, [this](int part) { readPart(static_cast<std::size_t>(part - 1)); });
    connect(saveAll, &QPushButton::clicked, this,
            [this] { save(QFileDialog::getSaveFileName(this, tr("Save the Report"), "report.txt")); });
    for (const Worker* worker : {&m_reader, &m_writer})
        connect(worker, &Worker::failed, this, &ReportDialog::setStatus);
    readPart(0);
}

void ReportDialog::readPart(std::size_t number)
{
    setStatus(tr("Reading the dumps…"));
    m_reader.start([this, number](Progress& progress) {
        return [this, part = m_report.part(number, progress)] { showPart(part); };
    });
}

void ReportDialog::showPart(const ProblemReport::Part& part)
{
    const QSignalBlocker quiet(m_part);
    m_part->setValue(static_cast<int>(part.number + 1));
    setText(look::text(part.text));
}

void ReportDialog::findBeyondEnd(const QString& wanted)
{
    setStatus(tr("Searching all parts…"));
    m_reader.start([this, wanted, shown = static_cast<std::size_t>(m_part->value() - 1)](Progress& progress) {
        return [this, wanted, found = m_report.find(wanted.toStdString(), shown, progress)] {
            if (found)
                showPart(*found);
            findFromTop(wanted);
        };
    });
}

void ReportDialog::save(const QString& fileName)
{
    if (fileName.isEmpty())
        return;
    setStatus(tr("Writing %1… Closing this window cancels that.").arg(fileName));
    m_writer.start([this, fileName](Progress& progress) {
        OutputFile file(look::pathOf(fileName), m_inputs);
        m_report.write(file, progress);
        file.commit();
        return [this, fileName] { setStatus(tr("Wrote %1.").arg(fileName)); };
    });
}

} // namespace tracemend
