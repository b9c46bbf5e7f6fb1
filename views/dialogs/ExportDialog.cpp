#include "views/dialogs/ExportDialog.h"

#include "core/base/Limits.h"
#include "core/job/JobExport.h"
#include "core/job/Report.h"
#include "core/job/SimulatorReport.h"
#include "core/target/Forecast.h"
#include "views/common/Look.h"
#include "views/common/Questions.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QSpinBox>
#include <QTimer>
#include <QTreeView>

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

/// Where the window lists a problem; `none` for one of the chosen target alone.
std::size_t placeInWindow(const Workspace& workspace, const Problem& problem)
{
    const auto& problems = workspace.problems();
    const auto listed = std::ranges::find_if(
        problems, [&](const Problem* other) { return other->title == problem.title && other->rank == problem.rank; });
    return listed == problems.end() ? none : static_cast<std::size_t>(listed - problems.begin());
}

} // namespace

ExportDialog::ExportDialog(Workspace& workspace, QWidget* parent)
    : QDialog(parent), m_workspace(workspace),
      m_prefix(new QLineEdit(QSettings().value("export/prefix", QDir::current().filePath("out/trace")).toString())),
      m_ranks(new QComboBox), m_trims(new QCheckBox(tr("Only"))), m_first(new QSpinBox), m_last(new QSpinBox),
      m_worldSize(new QSpinBox), m_target(new QComboBox), m_dropHost(new QCheckBox(tr("Device nodes only"))),
      m_countsModel(new PagedModel({tr("Rank"), tr("What"), tr("Exported, and left out")}, this)),
      m_problemModel(new PagedModel({tr("Problems (click one to go there)")}, this)),
      m_problemView(makeTable(m_problemModel, "exportProblems")), m_status(look::plainLabel()), m_command(new QLineEdit)
{
    setWindowTitle(tr("Export"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(760, 520);
    m_command->setObjectName("command");
    m_command->setReadOnly(true);
    m_status->setObjectName("exportStatus");
    auto* copy = new QPushButton(tr("Copy Command"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    m_export = buttons->addButton(tr("&Export"), QDialogButtonBox::AcceptRole);
    m_export->setObjectName("exportNow");
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(makeForm());
    QTreeView* counts = makeTable(m_countsModel, "books", 2, false);
    counts->setColumnWidth(0, fontMetrics().horizontalAdvance(tr("Rank")) + 20);
    counts->setColumnWidth(1, fontMetrics().horizontalAdvance(tr("communication")) + 20);
    layout->addWidget(counts, 2);
    layout->addWidget(m_problemView, 1);
    layout->addLayout(rowOf({m_command, copy}, true));
    layout->addWidget(m_status);
    layout->addWidget(buttons);
    m_export->setDefault(true);

    connect(copy, &QPushButton::clicked, this, [this] { QApplication::clipboard()->setText(m_command->text()); });
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::confirm);
    connect(buttons, &QDialogButtonBox::rejected, this, &ExportDialog::reject);
    const auto goTo = [this](const QModelIndex& index) {
        const Problem chosen = m_problems.at(static_cast<std::size_t>(index.row()));
        const std::size_t listed = placeInWindow(m_workspace, chosen);
        if (listed == none)
            return m_workspace.apply(chosen.suggestion.repairs);
        m_workspace.selection().selectProblem(listed);
        close();
    };
    connect(m_problemView, &QTreeView::clicked, this, goTo);
    connect(m_problemView, &QTreeView::activated, this, goTo);
    connect(&workspace, &Workspace::changed, this, &ExportDialog::refresh);
    connect(&m_worker, &Worker::failed, this, [this](const QString& message) {
        refresh();
        m_status->setText(tr("Nothing was written: %1").arg(message));
    });
    auto* ticker = new QTimer(this);
    connect(ticker, &QTimer::timeout, this, [this] {
        if (const Progress* progress = m_worker.progress())
            m_status->setText(tr("%1 %2%… Close cancels.")
                                  .arg(progress->stage())
                                  .arg(qRound(100 * std::max(0.0, progress->fraction()))));
    });
    ticker->start(100);
    refresh();
}

QFormLayout* ExportDialog::makeForm()
{
    m_prefix->setObjectName("prefix");
    m_target->setObjectName("target");
    m_ranks->addItem(tr("All (%1)").arg(m_workspace.document()->ranks.size()), -1);
    for (const Document::Rank& rank : m_workspace.document()->ranks)
        m_ranks->addItem(tr("Rank %1").arg(rank.input->rank), rank.input->rank);
    m_target->addItems({tr("Chakra: nothing is adapted"), tr("ASTRA-sim")});
    m_target->setCurrentIndex(QSettings().value("export/target").toInt() == 1 ? 1 : 0);
    m_dropHost->setChecked(QSettings().value("export/deviceOnly").toBool());

    const auto* resized = lastEnabled<action::SetWorldSize>(m_workspace.repairs());
    m_worldSize->setObjectName("worldSize");
    m_worldSize->setToolTip(tr("A data-parallel job can be exported for another number of ranks"));
    m_worldSize->setRange(1, limits::ranks);
    m_worldSize->setValue(resized ? resized->worldSize : m_workspace.document()->diagnostics.world.size);
    m_worldSize->setKeyboardTracking(false);
    connect(m_worldSize, &QSpinBox::valueChanged, this, [this](int size) { m_workspace.apply({makeWorldSize(size)}); });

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
    auto* browse = new QPushButton(tr("Browse…"));
    connect(browse, &QPushButton::clicked, this, [this] {
        if (const QString name = QFileDialog::getSaveFileName(this, tr("Prefix of the ETs"), m_prefix->text());
            !name.isEmpty())
            m_prefix->setText(name);
    });
    connect(m_prefix, &QLineEdit::textChanged, this, [this] { m_command->setText(commandLine()); });
    connect(m_dropHost, &QCheckBox::toggled, this, &ExportDialog::refresh);
    for (QComboBox* box : {m_ranks, m_target})
        connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    auto* form = new QFormLayout;
    form->addRow(tr("Prefix:"), rowOf({m_prefix, new QLabel(".<rank>.et"), browse}, true));
    form->addRow(tr("Ranks:"),
                 rowOf({m_ranks, new QLabel(tr("as a job of")), m_worldSize, new QLabel(tr("ranks"))}, false));
    form->addRow(tr("Iterations:"), rowOf({m_trims, m_first, new QLabel(tr("to")), m_last}, false));
    if (const auto& times = model.state.trim.times) {
        auto* note = new QLabel(tr("Only %1 are kept, from %2 on.")
                                    .arg(look::text(durationText(times->second - times->first)),
                                         look::text(durationText(times->first - m_workspace.scene()->timeline.begin))));
        connect(m_trims, &QCheckBox::toggled, note, &QWidget::hide);
        form->addRow(QString(), note);
    }
    form->addRow(tr("Target:"), rowOf({m_target, m_dropHost}, false));
    return form;
}

JobOptions ExportDialog::options() const
{
    JobOptions chosen = m_workspace.document()->jobOptions();
    if (m_ranks->currentIndex() > 0)
        chosen.rank = m_ranks->currentData().toInt();
    chosen.target = m_target->currentIndex() == 1 ? Target::AstraSim : Target::Chakra;
    chosen.dropHost = m_dropHost->isChecked();
    chosen.prefix = look::pathOf(m_prefix->text());
    return chosen;
}

bool ExportDialog::needsRepairsFile() const
{
    return std::ranges::any_of(m_workspace.repairs(), [](const Repair& repair) {
        const auto* set = repair.as<action::SetTrim>();
        return repair.enabled && (!set || set->trim.times);
    });
}

QString ExportDialog::repairsFileName() const
{
    return m_prefix->text() + ".repairs.json";
}

QString ExportDialog::commandLine() const
{
    QStringList words{"tracemend-cli", "export"};
    for (const Path& path : m_workspace.document()->inputs->paths())
        words << look::text(path.string());
    words << "-o" << m_prefix->text();
    const Trim& trim = m_workspace.scene()->model().state.trim;
    const auto add = [&words](bool wanted, const QString& option, const QString& value) {
        words << (wanted ? QStringList{option, value} : QStringList());
    };
    add(m_ranks->currentIndex() > 0, "--rank", m_ranks->currentData().toString());
    add(m_target->currentIndex() == 1, "--target", "astra-sim");
    add(m_dropHost->isChecked(), "--host", "drop");
    add(needsRepairsFile(), "--repairs", repairsFileName());
    add(!needsRepairsFile() && !trim.annotation.empty(), "--annotation", look::text(trim.annotation));
    if (trim.iterations)
        add(!needsRepairsFile(), "--iterations",
            QString("%1-%2").arg(trim.iterations->first).arg(trim.iterations->second));
    for (QString& word : words)
        word = look::text(shellWord(word.toStdString()));
    return words.join(' ');
}

void ExportDialog::refresh()
{
    if (m_worker.progress())
        return;
    const JobOptions chosen = options();
    auto ranks = m_workspace.document()->diagnostics.ranks;
    std::erase_if(ranks, [&](const auto& rank) { return chosen.rank && rank->rank != *chosen.rank; });
    const bool complete = ranks.size() == m_workspace.document()->ranks.size();
    const JobDiagnostics diagnostics =
        checkJob(ranks, m_workspace.document()->repairs, chosen.target, chosen.rank || !complete);
    showDiagnostics(diagnostics);
    predict(diagnostics);
    QSettings settings;
    settings.setValue("export/target", m_target->currentIndex());
    settings.setValue("export/deviceOnly", m_dropHost->isChecked());
    m_command->setText(commandLine());
    m_command->setCursorPosition(0);
    m_status->setText(anyError(m_problems) ? tr("Errors block the export.")
                      : needsRepairsFile() ? tr("The repairs are saved beside the ETs, for the command to replay.")
                                           : QString());
}

void ExportDialog::showDiagnostics(const JobDiagnostics& diagnostics)
{
    std::vector<QStringList> rows;
    m_problems = diagnostics.betweenRanks;
    for (std::size_t at = 0; at < diagnostics.ranks.size(); ++at) {
        const RankSummary& rank = *diagnostics.ranks[at];
        rows.push_back({QString::number(rank.rank), tr("operators"), look::text(countsText(rank.counts.host))});
        if (ExportCounts::read(rank.counts.device) > 0)
            rows.push_back({"", tr("device ops"), look::text(countsText(rank.counts.device))});
        if (rank.commCounts.read() > 0)
            rows.push_back({"", tr("communication"), look::text(countsText(rank.commCounts))});
        rows.push_back({"", tr("time"), rank.replayed ? look::text(timingText(rank.timing)) : tr("not yet replayed")});
        std::ranges::copy(diagnostics.ofRank[at], std::back_inserter(m_problems));
    }
    std::ranges::stable_sort(m_problems, {}, &Problem::severity);
    m_countsModel->setRows(rows.size(), [rows](std::size_t row, int column, int role) {
        return role == Qt::DisplayRole ? QVariant(rows[row][column]) : QVariant();
    });
    std::vector<std::pair<QString, Mark>> lines;
    for (const Problem& problem : m_problems) {
        const bool applies = placeInWindow(m_workspace, problem) == none && !problem.suggestion.repairs.empty();
        const QString where = problem.kind == ProblemKind::RankMismatch ? QString() : tr("Rank %1: ").arg(problem.rank);
        lines.emplace_back((applies ? tr("%1%2. Click to %3.") : tr("%1%2. Suggested: %3."))
                               .arg(where, look::text(problem.title), look::text(problem.suggestion.text)),
                           problem.severity == Severity::Error ? Mark::Error : Mark::Warning);
    }
    m_problemModel->setRows(lines.size(), [lines](std::size_t row, int, int role) {
        return role == Qt::DisplayRole      ? QVariant(lines[row].first)
               : role == Qt::DecorationRole ? QVariant(look::markIcon(lines[row].second))
                                            : QVariant();
    });
    m_problemView->setVisible(!m_problems.empty());
    m_export->setEnabled(!anyError(m_problems));
}

void ExportDialog::predict(const JobDiagnostics& diagnostics)
{
    if (options().target != Target::AstraSim)
        return m_predictor.cancel();
    m_predictor.start([this, document = m_workspace.document(), predicted = diagnostics,
                       dropHost = m_dropHost->isChecked()](Progress& progress) mutable {
        for (std::size_t at = 0; at < predicted.ranks.size(); ++at) {
            const ScenePtr scene = document->scene(predicted.ranks[at]->rank);
            if (scene && !anyError(scene->analysis->summary->problems))
                std::ranges::move(predictSimulator(scene->model(), dropHost, progress).problems,
                                  std::back_inserter(predicted.ofRank[at]));
        }
        return [this, predicted] { showDiagnostics(predicted); };
    });
}

void ExportDialog::confirm()
{
    const JobOptions chosen = options();
    std::vector<Path> paths;
    for (int rank = 0; !chosen.rank && rank < m_worldSize->value(); ++rank)
        paths.push_back(etPathOf(chosen, rank));
    if (chosen.rank)
        paths.push_back(etPathOf(chosen, *chosen.rank));
    if (needsRepairsFile())
        paths.push_back(look::pathOf(repairsFileName()));
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    askBeforeReplacing(this, paths, [this] { start(); });
}

void ExportDialog::start()
{
    QSettings().setValue("export/prefix", m_prefix->text());
    m_predictor.cancel();
    m_export->setEnabled(false);
    m_worker.start([this, document = m_workspace.document(), repairs = m_workspace.repairsFile(), chosen = options(),
                    repairsPath = needsRepairsFile() ? look::pathOf(repairsFileName()) : Path()](Progress& progress) {
        JobOptions guarded = chosen;
        if (!repairsPath.empty())
            guarded.otherFiles.push_back(repairsPath);
        auto result = std::make_shared<const JobResult>(runJob(*document->inputs, repairs, guarded, progress));
        return [this, result, repairsPath] { showResult(*result, repairsPath); };
    });
}

void ExportDialog::showResult(const JobResult& result, const Path& repairsPath)
{
    showDiagnostics(result.diagnostics);
    if (result.written.empty())
        return m_status->setText(tr("Errors block the export."));

    const std::string others =
        result.written.size() > 1 ? " and " + counted(result.written.size() - 1, "more file") : "";
    QStringList lines{look::text("Wrote " + result.written[0].string() + others)};
    // The first notes are those of the inputs, which the summary has.
    for (const std::string& note : std::span(result.notes).subspan(m_workspace.document()->inputs->notes.size()))
        lines << look::text(note);
    for (const auto& [what, count] : result.adaptations)
        lines << tr("Adapted (%1): %2").arg(count).arg(look::text(what));
    lines << look::text(simulatorText(result));
    try {
        if (!repairsPath.empty())
            m_workspace.saveRepairs(repairsPath);
    } catch (const Failure& failure) {
        lines << look::text(failure.what());
    }
    m_status->setText(lines.join('\n'));
}

void ExportDialog::reject()
{
    m_worker.cancel();
    QDialog::reject();
}

} // namespace tracemend
