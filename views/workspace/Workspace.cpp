#include "views/workspace/Workspace.h"

#include "core/base/Format.h"
#include "core/present/RelatedOps.h"
#include "views/common/Look.h"

#include <numeric>

namespace tracemend {

Workspace::Workspace()
{
    connect(&m_activity, &Activity::failed, this, &Workspace::onFailure);
    connect(&m_activity, &Activity::cancelled, this, &Workspace::onCancel);
    connect(&m_history, &History::changed, this, &Workspace::followHistory);
    connect(&m_selection, &Selection::rankRequested, this, &Workspace::setRank);
}

Workspace::~Workspace() = default;

void Workspace::open(const std::vector<Path>& paths)
{
    open([paths] { return findInputs(paths); });
}

void Workspace::open(std::function<Inputs()> findInputs)
{
    auto load = [this, findInputs = std::move(findInputs)](Progress& progress) -> Worker::Finish {
        progress.beginStage("Looking at the files");
        try {
            const Document empty = newDocument(findInputs());
            QMetaObject::invokeMethod(
                this, [this, inputs = empty.inputs] { Q_EMIT loading(*inputs); }, Qt::QueuedConnection);
            auto document =
                std::make_shared<const Document>(advance(empty, {{}, {empty.ranks.front().input->rank}}, progress));
            return [this, document] { adopt(document); };
        } catch (const AmbiguousInputs& doubt) {
            return [this, doubt] {
                refresh(); // for what the user changed during the load
                Q_EMIT ambiguous(doubt);
            };
        }
    };
    m_activity.start(Activity::Kind::Load, std::move(load));
}

void Workspace::adopt(DocumentPtr document)
{
    m_history.clear();
    m_saved.clear();
    m_otherInputs.clear();
    m_compared.clear();
    m_wantedOpen.reset();
    m_otherRun.reset();
    m_preview = false;
    m_scene.reset();
    m_selection.chooseIteration(none);
    m_selection.selectNoProblem();
    m_selection.stopWaitingForRank();
    m_wantedRank = document->ranks.front().input->rank;
    m_wholeCheck.follow({});
    m_autosave = std::make_unique<Autosave>(document->ranks.front().summary->inputs);
    install(std::move(document));
    Q_EMIT historyChanged();
    try {
        if (auto left = m_autosave->recover(); left && !left->repairs.empty()) {
            m_otherInputs = left->inputs;
            m_history.push({left->repairs, tr("Restore unsaved repairs")});
            Q_EMIT noticed(
                tr("Restored %1 that had not been saved.").arg(look::text(counted(left->repairs.size(), "repair"))));
        }
    } catch (const Failure& failure) {
        Q_EMIT failed(look::text(failure.what()));
    }
    Q_EMIT opened();
}

void Workspace::onCancel()
{
    returnToShownRanks();
    if (viewsAreBehind())
        refresh();
    Q_EMIT changed();
}

void Workspace::onFailure(Activity::Kind kind, const QString& message)
{
    returnToShownRanks();
    m_compared.clear(); // one of them may be what failed
    const bool repairFailed = kind == Activity::Kind::Refresh && viewsAreBehind();
    if (repairFailed && m_history.hasPending())
        m_history.refusePending();
    else if (repairFailed)
        m_history.undo();
    else if (viewsAreBehind())
        refresh();
    Q_EMIT changed();
    Q_EMIT failed(message);
}

/// Gives up the ranks that were asked for and are not shown yet.
void Workspace::returnToShownRanks()
{
    m_wantedRank = m_rank;
    m_wantedOpen.reset();
    std::erase_if(m_compared, [this](int rank) { return !m_document->scene(rank); });
    m_selection.stopWaitingForRank();
}

bool Workspace::viewsAreBehind() const
{
    if (!m_document)
        return false;
    return m_history.hasPending() || m_document->repairs != repairs();
}

void Workspace::refresh()
{
    if (m_activity.isLoading() || !m_document)
        return;
    std::vector<int> inUse(m_compared.begin(), m_compared.end());
    inUse.push_back(m_wantedRank);
    for (const OtherRun::Rank& rank : m_otherRun ? std::span(m_otherRun->ranks) : std::span<const OtherRun::Rank>())
        inUse.push_back(rank.beside);
    auto update = [this, earlier = m_document, wanted = Wanted{repairs(), inUse, m_wantedOpen},
                   expected = RepairsFile{m_otherInputs, {}}, shown = m_rank,
                   checks = m_history.hasPending()](Progress& progress) {
        auto document = std::make_shared<const Document>(advance(*earlier, wanted, progress));
        for (const Document::Rank& rank : document->ranks) {
            if (rank.summary &&
                std::ranges::any_of(rank.applied, [](const Repair& repair) { return !repair.forAllRanks(); }))
                expected.checkMadeFor(rank.input->rank, rank.summary->inputs);
        }
        const ScenePtr scene = document->scene(shown);
        const bool compares = checks && scene && scene->model().trace == earlier->scene(shown)->model().trace;
        return [this, document, warning = look::text(compares ? warnOfNewCycle(*earlier->scene(shown), *scene) : "")] {
            installOrAsk(document, warning);
        };
    };
    m_activity.start(Activity::Kind::Refresh, std::move(update));
}

void Workspace::installOrAsk(DocumentPtr document, const QString& warning)
{
    if (!warning.isEmpty()) {
        const History::Steps refused = m_history.refusePending();
        Q_EMIT closesCycle(warning, refused);
        return;
    }
    m_history.acceptPending();
    install(std::move(document));
}

void Workspace::install(DocumentPtr document)
{
    DocumentPtr old = std::exchange(m_document, std::move(document));
    const bool isNew = !m_scene || m_scene->model().trace != m_document->scene(m_wantedRank)->model().trace;
    m_rank = m_wantedRank;
    ScenePtr before = std::exchange(m_scene, m_document->scene(m_rank));
    listProblems();
    m_selection.setShown(m_rank, m_scene, m_problems);
    if (isNew) {
        m_selection.forgetOps();
        Q_EMIT replaced();
    }
    const std::optional<IterationRange> opened = std::exchange(m_wantedOpen, std::nullopt);
    if (old && old->open != m_document->open)
        m_otherRun.reset();
    if (m_document->anyStale())
        refresh();
    else
        m_wholeCheck.follow(*m_document);
    Q_EMIT changed();
    if (opened)
        frameIterations(*opened);
    if (!isNew)
        m_selection.followTrim(*before);
    m_selection.finishWaitingForRank();
    m_activity.freeInBackground(std::move(old), std::move(before));
}

void Workspace::listProblems()
{
    m_problems.clear();
    for (const Problems& problems : m_document->diagnostics.ofRank) {
        for (const Problem& problem : problems)
            m_problems.push_back(&problem);
    }
    for (const Problem& problem : m_document->diagnostics.betweenRanks)
        m_problems.push_back(&problem);
    std::ranges::stable_sort(m_problems, {}, &Problem::severity);
}

void Workspace::setRank(int rank)
{
    if (m_document && m_document->find(rank) && rank != m_wantedRank) {
        m_wantedRank = rank;
        refresh();
    }
}

void Workspace::onceShown(int rank, std::optional<IterationRange> open, const std::function<void()>& goOn)
{
    if (rank == m_rank && (!open || open == m_document->open))
        return goOn();
    m_wantedRank = rank;
    m_wantedOpen = open;
    m_selection.m_whenRankShown = goOn;
    refresh();
}

void Workspace::compareRank(int rank, bool shown)
{
    m_comparesCommunication = false;
    if (shown)
        m_compared.insert(rank);
    else
        m_compared.erase(rank);
    refresh();
}

void Workspace::compareAll(Comparison comparison)
{
    m_compared.clear();
    for (const Document::Rank& rank : m_document->ranks) {
        if (comparison != Comparison::None && rank.failure.empty())
            m_compared.insert(rank.input->rank);
    }
    m_comparesCommunication = comparison == Comparison::Communication;
    refresh();
}

void Workspace::showTransfer(const MeasuredCollective& transfer)
{
    // Each rank that is shown is in memory, so of a large group only those that waited longest are.
    constexpr std::size_t mostRanks = 8;
    const JobDiagnostics& diagnostics = m_document->diagnostics;
    std::vector<Index> participants(transfer.waits.size());
    std::iota(participants.begin(), participants.end(), 0);
    std::ranges::stable_sort(participants, {}, [&](Index participant) {
        return std::pair(participant != transfer.last, -transfer.waits[participant]);
    });
    participants.resize(std::min(participants.size(), mostRanks));

    m_compared.clear();
    for (const Index participant : participants) {
        if (m_document->find(rankOf(diagnostics, transfer, participant)))
            m_compared.insert(rankOf(diagnostics, transfer, participant));
    }
    m_comparesCommunication = true;
    const MatchedCollective::Participant last = transfer.collective.participants[transfer.last];
    const int rank = diagnostics.world.ranks[last.rank].source->rank;
    const OpIndex op = commOf(diagnostics.world, last).op;
    m_selection.selectOnceShown(rank, {op});
    showOtherRun(nullptr);
    m_wantedRank = rank;
    refresh();
}

void Workspace::apply(const Repairs& added)
{
    if (added.empty())
        return;
    Repairs all = repairs();
    all.insert(all.end(), added.begin(), added.end());
    const std::string text = added.size() == 1 ? shortened(added[0].label, 50) : counted(added.size(), "repair");
    m_history.propose({std::move(all), look::plainCaption(look::text(text))});
}

void Workspace::applyAnyway(const History::Steps& steps)
{
    for (const History::Step& step : steps)
        m_history.push(step);
}

void Workspace::showOtherRun(OtherRunPtr run)
{
    if (run == m_otherRun)
        return;
    m_otherRun = std::move(run);
    const auto isLoaded = [this](const OtherRun::Rank& rank) { return m_document->scene(rank.beside) != nullptr; };
    if (m_otherRun && !std::ranges::all_of(m_otherRun->ranks, isLoaded))
        refresh();
    Q_EMIT otherRunChanged();
}

void Workspace::revealIterations(std::pair<Index, Index> range)
{
    m_selection.chooseIteration(range.first);
    Q_EMIT iterationsRevealed();
    // More than a few would take as long to open as the window is meant to save.
    constexpr Index mostOpen = 16;
    const IterationRange toOpen(range.first, std::min(range.second, range.first + mostOpen - 1));
    if (!m_document->open || (m_document->open == toOpen && !m_wantedOpen))
        return frameIterations(m_document->open.value_or(range));
    m_wantedOpen = toOpen;
    refresh();
}

void Workspace::frameIterations(IterationRange range)
{
    if (range.second >= scene()->analysis->summary->iterations.size())
        return;
    const IterationSummary& first = scene()->analysis->summary->iterations.at(range.first);
    const IterationSummary& last = scene()->analysis->summary->iterations.at(range.second);
    if (first.step.timed() && last.step.timed())
        selection().revealTime(first.iteration.begin == noTime ? first.step.begin : first.iteration.begin,
                               last.step.end);
}

void Workspace::keepIterations(std::optional<std::pair<Index, Index>> iterations)
{
    const Trim& trim = m_scene->model().state.trim;
    if (trim.iterations != iterations || trim.times)
        apply({makeTrim({trim.annotation, iterations, std::nullopt})});
    if (iterations && m_document->open)
        revealIterations(*iterations);
}

void Workspace::setEnabled(std::size_t repair, bool enabled)
{
    Repairs all = repairs();
    all.at(repair).enabled = enabled;
    m_history.propose({std::move(all), enabled ? tr("Switch a repair on") : tr("Switch a repair off")});
}

void Workspace::replaceRepair(std::size_t repair, const Repairs& replacements)
{
    Repairs all = repairs();
    const auto place = all.erase(all.begin() + static_cast<std::ptrdiff_t>(repair));
    all.insert(place, replacements.begin(), replacements.end());
    m_history.propose({std::move(all), replacements.empty() ? tr("Remove a repair") : tr("Narrow a repair")});
}

void Workspace::fixAll()
{
    auto findRepairs = [this, document = m_document, known = repairsFile()](Progress& progress) {
        JobOptions options = document->jobOptions();
        options.autoFix = true;
        return [this, fixed = runJob(*document->inputs, known, options, progress).repairs] {
            m_otherInputs = fixed.inputs;
            if (fixed.repairs == repairs())
                Q_EMIT noticed(tr("No problem that remains has an automatic repair."));
            m_history.push({fixed.repairs, tr("Apply all suggestions")});
            refresh();
        };
    };
    m_activity.start(Activity::Kind::ApplySuggestions, std::move(findRepairs));
}

void Workspace::followHistory()
{
    m_selection.setReview(nullptr);
    showOtherRun(nullptr);
    refresh();
    autosave();
    Q_EMIT historyChanged();
}

void Workspace::autosave()
{
    try {
        if (hasUnsavedRepairs())
            m_autosave->store(repairsFile());
        else
            m_autosave->discard();
    } catch (const Failure& failure) {
        Q_EMIT noticed(tr("Autosave failed, so save your repairs yourself: %1").arg(look::text(failure.what())));
    }
}

RepairsFile Workspace::repairsFile() const
{
    RepairsFile file{m_otherInputs, repairs()};
    for (const Document::Rank& rank : m_document->ranks) {
        if (rank.summary)
            file.inputs.try_emplace(rank.input->rank, rank.summary->inputs);
    }
    return file;
}

void Workspace::saveRepairs(const Path& path)
{
    writeFile(path, repairsFile().text(), m_document->inputs->paths());
    m_saved = repairs();
    autosave();
    Q_EMIT historyChanged();
}

void Workspace::loadRepairs(const Path& path)
{
    const RepairsFile file = RepairsFile::read(path);
    std::vector<int> ranks;
    for (const Document::Rank& rank : m_document->ranks) {
        ranks.push_back(rank.input->rank);
        if (rank.summary)
            file.checkMadeFor(rank.input->rank, rank.summary->inputs);
    }
    file.checkSharesRank(ranks);
    m_otherInputs.insert(file.inputs.begin(), file.inputs.end());
    Repairs all = repairs();
    for (const Repair& repair : file.repairs) {
        // One that the user has switched off since it was saved stays off.
        const auto isSame = [&](const Repair& own) { return own.action == repair.action && own.rank == repair.rank; };
        if (std::ranges::none_of(repairs(), isSame))
            all.push_back(repair);
    }
    if (all == file.repairs)
        m_saved = all;
    m_history.push({std::move(all), tr("Load repairs")});
}

void Workspace::discardUnsaved()
{
    if (m_autosave)
        m_autosave->discard();
}

void Workspace::selectInRank(int rank, OpIndex op)
{
    const bool tradesPlaces = rank != m_rank && m_compared.contains(rank);
    if (tradesPlaces) {
        m_compared.erase(rank);
        m_compared.insert(m_rank);
    }
    m_selection.selectInRank(rank, {op});
}

void Workspace::setPreview(bool preview)
{
    if (std::exchange(m_preview, preview) != preview)
        Q_EMIT changed();
}

void Workspace::reportFailure(const QString& message)
{
    Q_EMIT failed(message);
}

void Workspace::notify(const QString& message)
{
    Q_EMIT noticed(message);
}

} // namespace tracemend
