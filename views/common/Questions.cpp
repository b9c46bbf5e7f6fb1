#include "views/common/Questions.h"

#include "core/base/Format.h"
#include "views/common/Look.h"

#include <QMessageBox>
#include <QPushButton>

namespace tracemend {

void ask(QWidget* parent, const Question& question, const std::function<void()>& goOn)
{
    auto* box = new QMessageBox(QMessageBox::Warning, question.title, question.text, QMessageBox::Cancel, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* yes = box->addButton(question.yes, QMessageBox::AcceptRole);
    yes->setObjectName(question.yesName);
    QObject::connect(yes, &QPushButton::clicked, parent, goOn);
    box->setDefaultButton(QMessageBox::Cancel);
    box->open();
}

void askBeforeReplacing(QWidget* parent, const std::vector<Path>& paths, const std::function<void()>& goOn)
{
    std::vector<Path> existing;
    std::error_code error;
    std::ranges::copy_if(paths, std::back_inserter(existing),
                         [&](const Path& path) { return std::filesystem::is_regular_file(path, error); });
    if (existing.empty())
        return goOn();
    const std::string others = existing.size() > 1 ? " and " + counted(existing.size() - 1, "more file") : "";
    const QString text = QObject::tr("Replace %1?").arg(look::text(printable(existing[0].string()) + others));
    ask(parent, {QObject::tr("Replace Files?"), text, QObject::tr("Replace"), "replaceFiles"}, goOn);
}

} // namespace tracemend
