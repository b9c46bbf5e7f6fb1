#include "app/window/MainWindow.h"

#include "core/base/Format.h"
#include "views/common/Icons.h"
#include "views/dialogs/PairingDialog.h"
#include "views/problems/ProblemsPanel.h"
#include "views/tables/OperatorPanel.h"
#include "views/timeline/TimelineView.h"
#include "views/welcome/LoadingPage.h"
#include "views/welcome/WelcomePage.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QComboBox>
#include <QDockWidget>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QStandardPaths>
#include <QStatusBar>
#include <QTabWidget>
#include <QTimer>
#include <QToolBar>
#include <fmt/format.h>

namespace tracemend {

MainWindow::MainWindow()
{
    setAcceptDrops(true);
    setWindowTitle("Tracemend[*]");
    buildViews();
    buildPanels();
    auto* welcome = new WelcomePage(buildFileMenu());
    connect(welcome, &WelcomePage::chosen, this, &MainWindow::openPaths);
    m_pages->insertWidget(0, welcome);
    m_pages->addWidget(new LoadingPage(m_workspace));
    m_pages->setCurrentIndex(0);
    buildEditMenus();
    buildViewMenu();
    buildToolBar();
    buildHelpMenu();
    buildStatusBar();
    followWorkspace();
    constexpr QSize frame(8, 40);
    if (!restoreGeometry(QSettings().value("geometry").toByteArray()))
        resize(QSize(1600, 1000).boundedTo(screen()->availableSize() - frame).expandedTo({1200, 720}));
}

MainWindow::~MainWindow()
{
    // The views refer to the workspace, so they must go before it does.
    m_workspace.disconnect();
    m_workspace.selection().disconnect();
    m_workspace.wholeCheck().disconnect();
    while (auto* child = findChild<QWidget*>(QString(), Qt::FindDirectChildrenOnly))
        delete child;
}

QWidget* MainWindow::makeBanner()
{
    auto* banner = new QLabel;
    banner->setObjectName("banner");
    banner->setTextFormat(Qt::PlainText);
    banner->setAlignment(Qt::AlignCenter);
    banner->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* timer = new QTimer(banner);
    timer->setSingleShot(true);
    const auto say = [banner, timer](const QString& text) {
        timer->stop();
        banner->setText(text);
        banner->setStyleSheet(text.isEmpty() ? "" : "background: #0072B2; color: white; border-radius: 3px");
    };
    connect(timer, &QTimer::timeout, this, [say] { say({}); });
    connect(&m_workspace.selection(), &Selection::pickChanged, this, [this, say] {
        say(m_workspace.selection().pickPrompt().isEmpty()
                ? QString()
                : m_workspace.selection().pickPrompt() + tr(". Esc cancels."));
    });
    connect(&m_workspace, &Workspace::noticed, this, [say, timer](const QString& text) {
        say(text);
        timer->start(10'000);
    });
    return banner;
}

void MainWindow::buildToolBar()
{
    m_rank = new QComboBox;
    m_rank->setObjectName("rank");
    m_rank->setAccessibleName(tr("Rank"));
    m_rank->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_rank, &QComboBox::activated, this, [this] { m_workspace.setRank(m_rank->currentData().toInt()); });
    m_search = new QLineEdit;
    m_search->setObjectName("search");
    m_search->setPlaceholderText(tr("Search names and ids (/)"));
    m_search->setClearButtonEnabled(true);
    m_search->setFixedWidth(260);
    connect(m_search, &QLineEdit::textChanged, this, [this](const QString& text) {
        m_timeline->setSearch(text);
        m_operators->setSearch(text);
        m_tabs->setCurrentWidget(text.isEmpty() ? static_cast<QWidget*>(m_problems) : m_operators);
    });
    connect(m_search, &QLineEdit::returnPressed, m_operators, &OperatorPanel::selectNextResult);
    auto* exporter = new QPushButton(toolIcon(Icon::Export), tr("Export…"));
    exporter->setObjectName("exportButton");
    connect(exporter, &QPushButton::clicked, findChild<QAction*>("export"), &QAction::trigger);

    auto* content = new QWidget;
    auto* layout = new QHBoxLayout(content);
    layout->setContentsMargins(2, 0, 2, 0);
    layout->addWidget(m_rank);
    layout->addWidget(m_search);
    layout->addWidget(makeBanner(), 1);
    layout->addWidget(exporter);
    QToolBar* bar = addToolBar(tr("Tools"));
    bar->setObjectName("tools");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    const std::pair<const char*, Icon> tools[] = {{"open", Icon::Open},
                                                  {"saveRepairs", Icon::Save},
                                                  {"undo", Icon::Undo},
                                                  {"redo", Icon::Redo},
                                                  {"nextProblem", Icon::NextProblem},
                                                  {"fixAll", Icon::FixAll},
                                                  {"showAll", Icon::ShowAll},
                                                  {"compareCommunication", Icon::Compare}};
    for (const auto& [name, icon] : tools) {
        auto* action = findChild<QAction*>(name);
        action->setIcon(toolIcon(icon));
        bar->addAction(action);
    }
    bar->setIconSize({18, 18});
    bar->addSeparator();
    bar->addWidget(content);
    bar->hide();
}

void MainWindow::buildStatusBar()
{
    m_counts = new QLabel;
    m_counts->setTextFormat(Qt::PlainText);
    m_counts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* bar = new QProgressBar;
    bar->setFixedSize(280, fontMetrics().height() + 2);
    auto* cancel = new QPushButton(tr("Cancel"));
    cancel->setObjectName("cancel");
    cancel->setFixedHeight(bar->height() + 2);
    connect(cancel, &QPushButton::clicked, &m_workspace.activity(), &Activity::cancel);
    statusBar()->addWidget(m_counts, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{bar, cancel}) {
        statusBar()->addPermanentWidget(widget);
        widget->hide();
    }
    auto* ticker = new QTimer(this);
    connect(ticker, &QTimer::timeout, this, [this, bar, cancel] {
        const Progress* foremost = m_workspace.activity().progress();
        const Progress* progress = foremost ? foremost : m_workspace.wholeCheck().progress();
        bar->setVisible(progress != nullptr);
        cancel->setVisible(foremost != nullptr);
        if (progress) {
            bar->setValue(progress->fraction() < 0 ? 100 : qRound(100 * progress->fraction()));
            bar->setFormat((foremost ? QString(progress->stage()) : tr("Checking the whole capture")) +
                           (progress->fraction() < 0 ? "…" : " %p%"));
        }
    });
    ticker->start(100);
}

void MainWindow::followWorkspace()
{
    connect(&m_workspace, &Workspace::changed, this, &MainWindow::showDocument);
    connect(&m_workspace, &Workspace::failed, this, &MainWindow::showFailure);
    // A document that is open stays on show until the next one is ready.
    connect(&m_workspace, &Workspace::loading, this, [this] {
        if (!m_showsDocument && m_workspace.activity().isLoading())
            m_pages->setCurrentIndex(2);
    });
    connect(&m_workspace, &Workspace::opened, this, [this] {
        if (!m_opening.isEmpty())
            WelcomePage::remember(std::exchange(m_opening, {}));
        m_repairsName.clear();
        m_timeline->setFocus();
    });
    connect(&m_workspace, &Workspace::historyChanged, this, [this] {
        setWindowModified(m_workspace.hasUnsavedRepairs());
        m_tabs->setTabText(1, tr("Repairs (%1)").arg(m_workspace.repairs().size()));
    });
    connect(&m_workspace, &Workspace::ambiguous, this, [this](const AmbiguousInputs& doubt) {
        auto* dialog = new PairingDialog(doubt, this);
        connect(dialog, &QDialog::accepted, this,
                [this, dialog] { m_workspace.open([inputs = dialog->inputs()] { return inputs; }); });
        dialog->open();
    });
}

void MainWindow::showDocument()
{
    if (!m_workspace.scene())
        return m_pages->setCurrentIndex(0);
    if (!std::exchange(m_showsDocument, true)) {
        m_pages->setCurrentIndex(1);
        for (QAction* action : m_documentActions)
            action->setEnabled(true);
        resetLayout();
        if (restoreState(QSettings().value("docks").toByteArray()))
            resizeDocks({m_docks[0]}, {QSettings().value("panelHeight", m_panelHeight).toInt()}, Qt::Vertical);
        findChild<QSplitter*>("views")->restoreState(QSettings().value("views").toByteArray());
        findChild<QToolBar*>("tools")->show();
    }
    const Document& document = *m_workspace.document();
    m_rank->clear();
    for (const Document::Rank& rank : document.ranks) {
        const std::size_t problems = rank.summary ? rank.summary->problems.size() : 0;
        m_rank->addItem(tr("Rank %1").arg(rank.input->rank) + (!rank.failure.empty() ? tr(": unusable")
                                                               : problems
                                                                   ? ": " + look::text(counted(problems, "problem"))
                                                                   : QString()),
                        rank.input->rank);
    }
    m_rank->setCurrentIndex(m_rank->findData(m_workspace.rank()));
    m_tabs->setTabText(0, tr("Problems (%1)").arg(m_problems->count()));
    findChild<QAction*>("compareCommunication")
        ->setChecked(!m_workspace.comparedRanks().empty() && m_workspace.comparesCommunication());
    fitPanels();
    const RankSummary& summary = *m_workspace.scene()->analysis->summary;
    QStringList names;
    for (const InputIdentity& input : summary.inputs)
        names << look::text(printable(input.name));
    setWindowTitle(names.mid(0, 2).join(" + ") + "[*] – Tracemend");
    const std::size_t notes = summary.notes.size() + document.inputs->notes.size();
    const bool hasLinks = m_workspace.scene()->trace().traits.expectsLaunchers;
    const auto share = [hasLinks](std::size_t linked) { return hasLinks ? grouped(linked) + " of " : ""; };
    const std::string open =
        !document.open ? ""
        : document.open->first == document.open->second
            ? fmt::format("Iteration {} is open. ", document.open->first)
            : fmt::format("Iterations {} to {} are open. ", document.open->first, document.open->second);
    std::string counts =
        open + (hasLinks ? "Linked: " : "") + share(summary.linkedHostOps) + counted(summary.hostOps, "operator");
    if (summary.deviceOps > 0)
        counts += ", " + share(summary.linkedDeviceOps) + counted(summary.deviceOps, "device op");
    if (notes > 0)
        counts += ". " + counted(notes, "note") + " in the summary";
    m_counts->setText(look::text(counts) + tr(". Press ? for the keys."));
}

void MainWindow::showFailure(const QString& message)
{
    auto* box = new QMessageBox(QMessageBox::Warning, tr("Tracemend"), message, QMessageBox::Ok, this);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

void MainWindow::openPaths(const QStringList& paths)
{
    if (paths.isEmpty() || paths[0].isEmpty() || !mayLeaveRepairs())
        return;
    m_opening.clear();
    std::vector<Path> absolute;
    for (const QString& path : paths) {
        m_opening << QFileInfo(path).absoluteFilePath();
        absolute.push_back(look::pathOf(m_opening.back()));
    }
    m_workspace.open(absolute);
}

void MainWindow::openSample(Sample sample)
{
    if (!mayLeaveRepairs())
        return;
    m_opening.clear();
    const Path folder = look::pathOf(QStandardPaths::writableLocation(QStandardPaths::CacheLocation)) /
                        (sample == Sample::Cycle ? "sample-cycle" : "sample");
    m_workspace.open([sample, folder] {
        writeSample(sample, folder);
        return findInputs({&folder, 1});
    });
}

bool MainWindow::mayLeaveRepairs()
{
    if (!m_workspace.hasUnsavedRepairs())
        return true;
    const auto answer =
        QMessageBox::question(this, tr("Unsaved Repairs"), tr("Save your repairs first?"),
                              QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
    if (answer == QMessageBox::Discard)
        m_workspace.discardUnsaved();
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && saveRepairs());
}

bool MainWindow::saveRepairs(bool asksForName)
{
    QString name = m_repairsName;
    if (asksForName || name.isEmpty())
        name = QFileDialog::getSaveFileName(this, tr("Save Repairs"), name.isEmpty() ? "repairs.json" : name,
                                            tr("Repairs (*.json)"));
    if (name.isEmpty())
        return false;
    try {
        m_workspace.saveRepairs(look::pathOf(name));
        m_repairsName = name;
        m_workspace.notify(tr("Saved the repairs to %1.").arg(name));
        return true;
    } catch (const Failure& failure) {
        showFailure(look::text(failure.what()));
        return false;
    }
}

void MainWindow::loadRepairs()
{
    try {
        if (const QString name = QFileDialog::getOpenFileName(this, tr("Load Repairs"), {}, tr("Repairs (*.json)"));
            !name.isEmpty())
            m_workspace.loadRepairs(look::pathOf(name));
    } catch (const Failure& failure) {
        showFailure(look::text(failure.what()));
    }
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(mayLeaveRepairs());
    QSettings settings;
    settings.setValue("geometry", saveGeometry());
    if (m_showsDocument) {
        settings.setValue("docks", saveState());
        settings.setValue("panelHeight", m_docks[0]->height() > height() / 5 ? m_docks[0]->height() : m_panelHeight);
        settings.setValue("views", findChild<QSplitter*>("views")->saveState());
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (event->mimeData()->hasUrls())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    QStringList paths;
    for (const QUrl& url : event->mimeData()->urls())
        paths << url.toLocalFile();
    openPaths(paths);
}

} // namespace tracemend
