#include "views/dialogs/ExportDialog.h"

#include "core/base/Format.h"
#include "core/job/FigureTexts.h"
#include "core/job/Report.h"
#include "views/common/Look.h"
#include "views/common/Questions.h"
#include "views/dialogs/ExportForm.h"

#include "views/dialogs/TextDialog.h"
#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTimer>
#include <QTreeView>
#include <fmt/format.h>

namespace tracemend {
namespace {

QString summaryOf(const JobResult& result)
{
    const Path& first = result.written.front();
    std::string text = fmt::format("Wrote {} to {}. {}", counted(result.written.size(), "file"),
                                   printable(first.parent_path().string()), stepText(result.diagnostics.steps));
    if (result.simulator && result.simulator->predicted)
        text += fmt::format(" ASTRA-sim will give {} for the {} that were exported; its command is in the details.",
                            durationText(*result.simulator->predicted), durationText(result.simulator->expected));
    return look::text(text + '\n' + closingText(result));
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
    : QDialog(parent), m_workspace(workspace), m_form(new ExportForm(workspace)),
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
    m_details = buttons->addButton(tr("&Details…"), QDialogButtonBox::ActionRole);
    m_details->setObjectName("exportDetails");
    m_details->hide();
    connect(m_details, &QPushButton::clicked, this,
            [this] { (new TextDialog(tr("Details of the Export"), m_report, this))->show(); });
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_form);
    layout->addWidget(makeTable(m_countsModel, "counts", 2), 2);
    layout->addWidget(m_problemView, 1);
    auto* commandRow = new QHBoxLayout;
    commandRow->addWidget(m_command, 1);
    commandRow->addWidget(copy);
    layout->addLayout(commandRow);
    layout->addWidget(m_status);
    layout->addWidget(buttons);
    m_export->setDefault(true);

    connect(copy, &QPushButton::clicked, this, [this] { QApplication::clipboard()->setText(m_command->text()); });
    connect(m_form, &ExportForm::prefixChanged, this, [this] { m_command->setText(m_form->commandLine()); });
    connect(m_form, &ExportForm::choiceChanged, this, &ExportDialog::refresh);
    connect(&m_previewer, &Worker::failed, m_status, &QLabel::setText);
    connect(buttons, &QDialogButtonBox::accepted, this,
            [this] { askBeforeReplacing(this, m_form->outputs(), [this] { start(); }); });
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

void ExportDialog::refresh()
{
    if (m_worker.progress())
        return;
    const JobOptions chosen = m_form->options();
    auto ranks = m_workspace.document()->diagnostics.ranks;
    std::erase_if(ranks, [&](const auto& rank) { return chosen.rank && rank->rank != *chosen.rank; });
    const bool complete = ranks.size() == m_workspace.document()->ranks.size();
    showDiagnostics(checkJob(ranks, m_workspace.document()->repairs, chosen.target, chosen.rank || !complete));
    preview();
    m_command->setText(m_form->commandLine());
    m_command->setCursorPosition(0);
    m_status->setText(anyError(m_problems) ? tr("Errors block the export.")
                      : !m_form->repairsPath().empty()
                          ? tr("The repairs are saved beside the ETs, for the command to replay.")
                          : QString());
}

void ExportDialog::showDiagnostics(const JobDiagnostics& diagnostics)
{
    std::vector<QStringList> rows;
    m_problems = diagnostics.allProblems();
    for (std::size_t at = 0; at < diagnostics.ranks.size(); ++at) {
        const RankSummary& rank = *diagnostics.ranks[at];
        const RankCounts& counts = diagnostics.counts[at];
        rows.push_back({QString::number(rank.rank), tr("operators"), look::text(countsText(counts.operators))});
        if (counts.deviceOps.read > 0)
            rows.push_back({"", tr("device ops"), look::text(countsText(counts.deviceOps))});
        if (counts.communication.read > 0)
            rows.push_back({"", tr("communication"), look::text(countsText(counts.communication))});
        rows.push_back({"", tr("step"), rank.replayed ? look::text(meanStepText(rank)) : tr("not yet replayed")});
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
    const bool anyEmpty = std::ranges::any_of(diagnostics.counts, &RankCounts::isEmpty);
    if (anyEmpty)
        m_status->setText(tr("With these choices, a rank has nothing to export."));
    m_export->setEnabled(!anyError(m_problems) && !anyEmpty);
}

void ExportDialog::preview()
{
    JobOptions chosen = m_form->options();
    if (chosen.target == Target::Chakra && !chosen.dropHost && !m_workspace.document()->open)
        return m_previewer.cancel();
    chosen.prefix.reset();
    if (m_workspace.document()->open && !m_workspace.scene()->model().state.trim.iterations) {
        // A preview would take as long as the export itself.
        m_countsModel->setTable(1, [](std::size_t) {
            return std::vector<TableCell>{
                {tr("all")}, {tr("everything")}, {tr("The whole capture will be read and checked.")}};
        });
        return m_previewer.cancel();
    }
    m_previewer.start(
        [this, document = m_workspace.document(), repairs = m_workspace.repairsFile(), chosen](Progress& progress) {
            auto result = std::make_shared<const JobResult>(runJob(*document->inputs, repairs, chosen, progress));
            return [this, result] { showDiagnostics(result->diagnostics); };
        });
}

void ExportDialog::start()
{
    m_form->remember();
    m_previewer.cancel();
    m_export->setEnabled(false);
    m_worker.start([this, document = m_workspace.document(), repairs = m_workspace.repairsFile(),
                    chosen = m_form->options(), repairsPath = m_form->repairsPath()](Progress& progress) {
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

    m_report = look::text(reportText(result, true));
    m_details->show();
    QStringList lines{summaryOf(result)};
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
