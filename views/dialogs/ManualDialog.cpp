#include "views/dialogs/ManualDialog.h"

#include <QBoxLayout>
#include <QDir>
#include <QFile>
#include <QListWidget>
#include <QTextBrowser>

namespace tracemend {
namespace {

QString titleOfPage(const QString& path)
{
    QFile page(path);
    return page.open(QIODevice::ReadOnly) ? QString::fromUtf8(page.readLine()).remove('#').trimmed() : path;
}

/// Fits the screenshots to the page.
class PageBrowser : public QTextBrowser {
protected:
    QVariant loadResource(int type, const QUrl& name) override
    {
        if (type != QTextDocument::ImageResource)
            return QTextBrowser::loadResource(type, name);
        return QImage(":/docs/images/" + name.fileName()).scaledToWidth(780, Qt::SmoothTransformation);
    }
};

} // namespace

ManualDialog::ManualDialog(QWidget* parent) : QDialog(parent)
{
    setWindowTitle(tr("Manual"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(1040, 680);
    auto* browser = new PageBrowser;
    browser->setObjectName("manualPage");
    browser->setOpenExternalLinks(true);
    auto* pages = new QListWidget;
    pages->setFixedWidth(180);
    connect(pages, &QListWidget::currentItemChanged, this,
            [browser](const QListWidgetItem* page) { browser->setSource(page->data(Qt::UserRole).toUrl()); });

    for (const QFileInfo& file : QDir(":/docs").entryInfoList({"*.md"})) {
        auto* page = new QListWidgetItem(titleOfPage(file.filePath()), pages);
        page->setData(Qt::UserRole, QUrl("qrc" + file.filePath()));
        if (file.fileName() == "window.md")
            pages->setCurrentItem(page);
    }
    auto* layout = new QHBoxLayout(this);
    layout->addWidget(pages);
    layout->addWidget(browser, 1);
}

} // namespace tracemend
