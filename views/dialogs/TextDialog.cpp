#include "views/dialogs/TextDialog.h"

#include "views/common/Look.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace tracemend {

TextDialog::TextDialog(const QString& title, const QString& text, QWidget* parent)
    : QDialog(parent), m_view(new QPlainTextEdit), m_copy(new QPushButton(tr("&Copy All"))),
      m_status(look::plainLabel()), m_bar(new QHBoxLayout)
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    resize(860, 620);
    m_view->setObjectName("text");
    m_view->setReadOnly(true);
    m_view->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    auto* search = new QLineEdit;
    search->setObjectName("findText");
    search->setPlaceholderText(tr("Find (Return for the next)"));
    m_copy->setObjectName("copyAll");
    m_copy->setAutoDefault(false);
    connect(m_copy, &QPushButton::clicked, this, [this] { QApplication::clipboard()->setText(m_text); });
    connect(search, &QLineEdit::returnPressed, this, [this, search] {
        setStatus({});
        if (!search->text().isEmpty() && !m_view->find(search->text()))
            findBeyondEnd(search->text());
    });
    m_bar->addWidget(search, 1);
    m_bar->addWidget(m_copy);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(m_bar);
    layout->addWidget(m_view);
    layout->addWidget(m_status);
    setText(text);
}

void TextDialog::findBeyondEnd(const QString& wanted)
{
    findFromTop(wanted);
}

void TextDialog::findFromTop(const QString& wanted)
{
    m_view->moveCursor(QTextCursor::Start);
    setStatus(m_view->find(wanted) ? QString() : tr("“%1” was not found.").arg(wanted));
}

void TextDialog::setText(const QString& text)
{
    m_text = text;
    m_view->setPlainText(text);
    setStatus({});
}

void TextDialog::setStatus(const QString& status)
{
    m_status->setText(status);
    m_status->setVisible(!status.isEmpty());
}

} // namespace tracemend
