#include "views/dialogs/TraceSaver.h"

#include "core/base/Format.h"
#include "core/job/JobTrim.h"
#include "views/common/Look.h"
#include "views/common/Questions.h"

#include <QProgressDialog>

namespace tracemend {
namespace {

void reportSavedTraces(Workspace& workspace, const JobResult& result, const Path& folder)
{
    if (result.written.empty())
        return workspace.reportFailure(QObject::tr("Errors remain, so no trace was written. Repair them first."));
    workspace.notify(
        look::text("Wrote " + counted(result.written.size(), "file") + " to " + printable(folder.string()) + '.'));
    QStringList notes;
    for (const std::string& note : std::span(result.notes).subspan(workspace.document()->inputs->notes.size()))
        notes << look::text(note);
    if (!notes.isEmpty())
        workspace.reportFailure(notes.join('\n'));
}

void startSavingTraces(Workspace& workspace, const Path& folder, QWidget* parent)
{
    auto* dialog = new QProgressDialog(QObject::tr("Writing the traces…"), QObject::tr("Cancel"), 0, 0, parent);
    auto* worker = new Worker;
    worker->setParent(dialog);
    QObject::connect(dialog, &QProgressDialog::canceled, dialog, &QObject::deleteLater);
    QObject::connect(worker, &Worker::failed, dialog, &QObject::deleteLater);
    QObject::connect(worker, &Worker::failed, &workspace, &Workspace::reportFailure);
    dialog->setModal(true);
    dialog->show();
    worker->start([&workspace, dialog, folder, document = workspace.document(),
                   repairs = workspace.repairsFile()](Progress& progress) {
        JobOptions options = document->jobOptions();
        options.traceFolder = folder;
        auto result = std::make_shared<const JobResult>(runJob(*document->inputs, repairs, options, progress));
        return [&workspace, dialog, folder, result] {
            dialog->hide();
            dialog->deleteLater();
            reportSavedTraces(workspace, *result, folder);
        };
    });
}

} // namespace

void saveTrimmedTraces(Workspace& workspace, const Path& folder, QWidget* parent)
{
    std::vector<Path> paths;
    for (const RankInput& input : workspace.document()->inputs->ranks)
        std::ranges::copy(trimmedPathsOf(folder, input.rank, input.host.has_value(), input.devices.size()),
                          std::back_inserter(paths));
    askBeforeReplacing(parent, paths, [&workspace, folder, parent] { startSavingTraces(workspace, folder, parent); });
}

} // namespace tracemend
