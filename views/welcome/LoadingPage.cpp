#include "views/welcome/LoadingPage.h"

#include "core/base/Format.h"
#include "core/present/Description.h"
#include "views/common/Look.h"

#include <QGridLayout>
#include <QHeaderView>
#include <QLabel>
#include <QListWidget>
#include <QTimer>
#include <QTreeWidget>

namespace tracemend {

LoadingPage::LoadingPage(Workspace& workspace)
    : m_workspace(workspace), m_title(look::plainLabel({}, true)), m_files(new QTreeWidget),
      m_iterations(new QListWidget)
{
    m_files->setObjectName("loadingFiles");
    m_files->setRootIsDecorated(false);
    m_files->setUniformRowHeights(true);
    m_files->setHeaderLabels({tr("Rank"), tr("What"), tr("Size"), tr("File")});
    m_files->setColumnWidth(0, 60);
    m_iterations->setObjectName("loadingIterations");
    m_iterations->setUniformItemSizes(true);

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(24, 24, 24, 24);
    layout->addWidget(m_title, 0, 0);
    layout->addWidget(look::plainLabel(tr("Iterations found so far"), true), 0, 1);
    layout->addWidget(m_files, 1, 0);
    layout->addWidget(m_iterations, 1, 1);
    layout->setColumnStretch(0, 3);
    layout->setColumnStretch(1, 1);

    connect(&workspace, &Workspace::loading, this, &LoadingPage::listFiles);
    auto* ticker = new QTimer(this);
    connect(ticker, &QTimer::timeout, this, &LoadingPage::addIterations);
    ticker->start(200);
}

void LoadingPage::listFiles(const Inputs& inputs)
{
    m_files->clear();
    m_iterations->clear();
    m_title->setText(tr("Reading rank %1, of %2")
                         .arg(inputs.ranks.front().rank)
                         .arg(look::text(counted(inputs.ranks.size(), "rank"))));
    for (const RankInput& rank : inputs.ranks) {
        const auto add = [&](const InputFile& file) {
            new QTreeWidgetItem(m_files, {QString::number(rank.rank), look::text(file.description),
                                          look::text(rateText(static_cast<double>(file.storedSize), "B")),
                                          look::text(printable(file.path.string()))});
        };
        if (rank.host)
            add(*rank.host);
        std::ranges::for_each(rank.devices, add);
    }
}

void LoadingPage::addIterations()
{
    if (!m_workspace.activity().isLoading())
        return;
    for (const std::string& found :
         m_workspace.activity().progress()->iterationsAfter(static_cast<std::size_t>(m_iterations->count())))
        m_iterations->addItem(look::text(found));
}

} // namespace tracemend
