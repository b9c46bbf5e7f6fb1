#include "views/dialogs/ExportForm.h"

#include "core/base/Format.h"
#include "core/base/Limits.h"
#include "core/job/JobExport.h"
#include "views/common/Look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>

namespace tracemend {
namespace {

QHBoxLayout* rowOf(std::initializer_list<QWidget*> widgets, bool firstStretches)
{
    auto* row = new QHBoxLayout;
    for (QWidget* widget : widgets)
        row->addWidget(widget, firstStretches && widget == *widgets.begin() ? 1 : 0);
    if (!firstStretches)
        row->addStretch();
    return row;
}

} // namespace

ExportForm::ExportForm(Workspace& workspace)
    : m_workspace(workspace),
      m_prefix(new QLineEdit(QSettings().value("export/prefix", QDir::current().filePath("out/trace")).toString())),
      m_ranks(new QComboBox), m_trims(new QCheckBox(tr("Only"))), m_first(new QSpinBox), m_last(new QSpinBox),
      m_worldSize(new QSpinBox), m_target(new QComboBox), m_dropHost(new QCheckBox(tr("Device nodes only")))
{
    m_prefix->setObjectName("prefix");
    m_target->setObjectName("target");
    m_ranks->addItem(tr("All (%1)").arg(m_workspace.document()->ranks.size()), -1);
    for (const Document::Rank& rank : m_workspace.document()->ranks)
        m_ranks->addItem(tr("Rank %1").arg(rank.input->rank), rank.input->rank);
    m_target->addItems({tr("Chakra: nothing is adapted"), tr("ASTRA-sim")});
    m_target->setCurrentIndex(QSettings().value("export/target").toInt() == 1 ? 1 : 0);
    connect(m_target, &QComboBox::currentIndexChanged, this,
            [](int index) { QSettings().setValue("export/target", index); });
    m_dropHost->setObjectName("dropHost");
    setUpWorldSize();
    setUpIterations();

    auto* browse = new QPushButton(tr("Browse…"));
    connect(browse, &QPushButton::clicked, this, [this] {
        if (const QString name = QFileDialog::getSaveFileName(this, tr("Prefix of the ETs"), m_prefix->text());
            !name.isEmpty())
            m_prefix->setText(name);
    });
    connect(m_prefix, &QLineEdit::textChanged, this, &ExportForm::prefixChanged);
    connect(m_dropHost, &QCheckBox::toggled, this, &ExportForm::choiceChanged);
    for (QComboBox* box : {m_ranks, m_target})
        connect(box, &QComboBox::currentIndexChanged, this, &ExportForm::choiceChanged);
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    form->addRow(tr("Prefix:"), rowOf({m_prefix, new QLabel(".<rank>.et"), browse}, true));
    form->addRow(tr("Ranks:"),
                 rowOf({m_ranks, new QLabel(tr("as a job of")), m_worldSize, new QLabel(tr("ranks"))}, false));
    form->addRow(tr("Iterations:"), rowOf({m_trims, m_first, new QLabel(tr("to")), m_last}, false));
    if (const auto& times = m_workspace.scene()->model().state.trim.times) {
        auto* note = new QLabel(tr("Only %1 are kept, from %2 on.")
                                    .arg(look::text(durationText(times->second - times->first)),
                                         look::text(durationText(times->first - m_workspace.scene()->timeline.begin))));
        connect(m_trims, &QCheckBox::toggled, note, &QWidget::hide);
        form->addRow(QString(), note);
    }
    form->addRow(tr("Target:"), rowOf({m_target, m_dropHost}, false));
}

void ExportForm::setUpWorldSize()
{
    const auto* resized = lastEnabled<action::SetWorldSize>(m_workspace.repairs());
    m_worldSize->setObjectName("worldSize");
    m_worldSize->setToolTip(tr("A data-parallel job can be exported for another number of ranks"));
    m_worldSize->setRange(1, limits::ranks);
    m_worldSize->setValue(resized ? resized->worldSize : m_workspace.document()->diagnostics.world.size);
    m_worldSize->setKeyboardTracking(false);
    connect(m_worldSize, &QSpinBox::valueChanged, this, [this](int size) { m_workspace.apply({makeWorldSize(size)}); });
}

void ExportForm::setUpIterations()
{
    const Model& model = m_workspace.scene()->model();
    const auto count = static_cast<int>(model.iterations->list.size());
    const auto& range = model.state.trim.iterations;
    m_trims->setChecked(range.has_value());
    m_trims->setEnabled(count > 0);
    const auto retrim = [this] {
        m_last->setMinimum(m_first->value());
        m_workspace.keepIterations(m_trims->isChecked()
                                       ? std::optional(std::pair<Index, Index>(m_first->value(), m_last->value()))
                                       : std::nullopt);
    };
    for (QSpinBox* box : {m_first, m_last}) {
        box->setRange(0, std::max(0, count - 1));
        box->setValue(range            ? static_cast<int>(box == m_first ? range->first : range->second)
                      : box == m_first ? 0
                                       : count - 1);
        box->setKeyboardTracking(false);
        connect(box, &QSpinBox::valueChanged, this, [this, retrim] {
            m_trims->setChecked(true);
            retrim();
        });
    }
    connect(m_trims, &QCheckBox::clicked, this, retrim);
}

JobOptions ExportForm::options() const
{
    JobOptions chosen = m_workspace.document()->jobOptions();
    if (m_ranks->currentIndex() > 0)
        chosen.rank = m_ranks->currentData().toInt();
    chosen.target = m_target->currentIndex() == 1 ? Target::AstraSim : Target::Chakra;
    chosen.dropHost = m_dropHost->isChecked();
    chosen.prefix = look::pathOf(m_prefix->text());
    return chosen;
}

Path ExportForm::repairsPath() const
{
    const bool isNeeded = std::ranges::any_of(m_workspace.repairs(), [](const Repair& repair) {
        const auto* set = repair.as<action::SetTrim>();
        return repair.enabled && (!set || set->trim.times);
    });
    return isNeeded ? look::pathOf(m_prefix->text() + ".repairs.json") : Path();
}

std::vector<Path> ExportForm::outputs() const
{
    const JobOptions chosen = options();
    std::vector<Path> paths;
    for (int rank = 0; !chosen.rank && rank < m_worldSize->value(); ++rank)
        paths.push_back(etPathOf(chosen, rank));
    if (chosen.rank)
        paths.push_back(etPathOf(chosen, *chosen.rank));
    if (!repairsPath().empty())
        paths.push_back(repairsPath());
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    return paths;
}

void ExportForm::remember() const
{
    QSettings().setValue("export/prefix", m_prefix->text());
}

QString ExportForm::commandLine() const
{
    QStringList words{"tracemend-cli", "export"};
    for (const Path& path : m_workspace.document()->inputs->paths())
        words << look::text(path.string());
    words << "-o" << m_prefix->text();
    const Trim& trim = m_workspace.scene()->model().state.trim;
    const bool hasRepairsFile = !repairsPath().empty();
    const auto add = [&words](bool wanted, const QString& option, const QString& value) {
        words << (wanted ? QStringList{option, value} : QStringList());
    };
    add(m_ranks->currentIndex() > 0, "--rank", m_ranks->currentData().toString());
    add(m_target->currentIndex() == 1, "--target", "astra-sim");
    add(m_dropHost->isChecked(), "--host", "drop");
    add(hasRepairsFile, "--repairs", look::text(repairsPath().string()));
    add(!hasRepairsFile && !trim.annotation.empty(), "--annotation", look::text(trim.annotation));
    if (trim.iterations)
        add(!hasRepairsFile, "--iterations", QString("%1-%2").arg(trim.iterations->first).arg(trim.iterations->second));
    for (QString& word : words)
        word = look::text(shellWord(word.toStdString()));
    return words.join(' ');
}

} // namespace tracemend
