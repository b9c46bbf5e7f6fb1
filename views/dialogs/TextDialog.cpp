#include "views/dialogs/TextDialog.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace tracemend {

TextDialog::TextDialog(const QString& title, const QString& text, QWidget* parent) : QDialog(parent)
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    resize(860, 620);
    auto* view = new QPlainTextEdit;
    view->setReadOnly(true);
    view->setLineWrapMode(QPlainTextEdit::NoWrap);
    view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    view->setPlainText(text);
    auto* search = new QLineEdit;
    search->setPlaceholderText(tr("Find (Return for the next)"));
    auto* copy = new QPushButton(tr("&Copy All"));
    copy->setObjectName("copyAll");
    copy->setAutoDefault(false);
    connect(copy, &QPushButton::clicked, this, [text] { QApplication::clipboard()->setText(text); });
    connect(search, &QLineEdit::returnPressed, this, [view, search] {
        if (!view->find(search->text())) {
            view->moveCursor(QTextCursor::Start);
            view->find(search->text());
        }
    });
    auto* bar = new QHBoxLayout;
    bar->addWidget(search, 1);
    bar->addWidget(copy);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(bar);
    layout->addWidget(view);
}

} // namespace tracemend
