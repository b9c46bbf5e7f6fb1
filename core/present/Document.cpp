#include "core/present/Document.h"

namespace tracemend {
namespace {

bool isStale(const Document::Rank& rank, const Document& document)
{
    if (rank.applied != repairsOfRank(document.repairs, rank.input->rank))
        return true;
    if (!rank.failure.empty())
        return false;
    return !rank.summary || rank.summary->transfers != rank.transfers ||
           (rank.summary->iterationsRead && rank.summary->iterationsRead != document.open);
}

bool lacksReplay(const Document::Rank& rank)
{
    return rank.scene && !rank.summary->replayed;
}

void update(Document::Rank& rank, Document& document, bool replay, Progress& progress)
{
    RepairsFile known{{}, document.repairs};
    RankOptions options{.transfers = rank.transfers, .part = document.part(), .replay = replay};
    if (rank.summary)
        known.inputs[rank.input->rank] = rank.summary->inputs;
    if (rank.scene) {
        options.earlier = rank.scene->analysis;
        options.untrimmed = rank.scene->untrimmed.get();
    }
    const AnalysisPtr analysis = openRank(*rank.input, known, options, progress);
    const bool isSameTrace = rank.scene && rank.scene->model().trace == analysis->model->trace;
    rank.scene = makeScene(analysis, isSameTrace ? rank.scene : nullptr, progress);
    rank.summary = rank.scene->analysis->summary;
    rank.applied = rank.scene->model().repairs;
    rank.failure.clear();
    if (!document.open)
        document.open = rank.summary->iterationsRead;
    if (!rank.names || !isSameTrace)
        rank.names = std::make_shared<const NameCounts>(countNames(rank.scene->trace()));
}

} // namespace

const Document::Rank* Document::find(int rank) const
{
    const auto found = std::ranges::find(ranks, rank, [](const Rank& each) { return each.input->rank; });
    return found == ranks.end() ? nullptr : &*found;
}

ScenePtr Document::scene(int rank) const
{
    const Rank* found = find(rank);
    return found ? found->scene : nullptr;
}

bool Document::anyStale() const
{
    return std::ranges::any_of(ranks, [this](const Rank& rank) { return isStale(rank, *this) || lacksReplay(rank); });
}

PartRequest Document::part() const
{
    const auto* set = lastEnabled<action::SetTrim>(repairs);
    return {set ? set->trim.annotation : "", open};
}

JobOptions Document::jobOptions() const
{
    JobOptions options;
    options.readsPart = true;
    options.loaded = [this](int rank) { return scene(rank) ? scene(rank)->analysis : nullptr; };
    return options;
}

Document newDocument(Inputs inputs)
{
    Document document;
    document.inputs = std::make_shared<const Inputs>(std::move(inputs));
    for (const RankInput& input : document.inputs->ranks)
        document.ranks.push_back({&input});
    return document;
}

Document advance(const Document& earlier, const Wanted& wanted, Progress& progress)
{
    Document document{earlier.inputs, wanted.repairs, earlier.open, earlier.ranks};
    if (document.part().annotation != earlier.part().annotation)
        document.open.reset();
    else if (document.open && wanted.open)
        document.open = wanted.open;
    const auto isUsed = [&](const Document::Rank& rank) {
        return std::ranges::count(wanted.ranksInUse, rank.input->rank) > 0;
    };

    bool worked = false;
    for (Document::Rank& rank : document.ranks) {
        if (isUsed(rank) && (!rank.scene || isStale(rank, document))) {
            update(rank, document, false, progress);
            worked = true;
        }
    }
    // The replay follows the picture.
    if (!worked) {
        for (Document::Rank& rank : document.ranks) {
            if (lacksReplay(rank)) {
                update(rank, document, true, progress);
                worked = true;
            }
        }
    }
    constexpr std::uint64_t spareBytes = std::uint64_t{64} << 20; // of input, kept for ranks that are not in use
    std::uint64_t held = 0;
    for (Document::Rank& rank : document.ranks) {
        if (isUsed(rank))
            continue;
        if (isStale(rank, document) && (rank.scene || !worked)) {
            worked = worked || !rank.scene;
            try {
                update(rank, document, true, progress);
            } catch (const Failure& failure) {
                rank = {rank.input, nullptr, rank.summary, repairsOfRank(document.repairs, rank.input->rank),
                        failure.what()};
            }
        }
        // A part is small, and holds the index that finds the next.
        const bool isHeldWhole = rank.scene && !rank.summary->iterationsRead;
        for (const InputIdentity& input : isHeldWhole ? rank.summary->inputs : Identities())
            held += input.fingerprint.bytes;
        if (isHeldWhole && held > spareBytes && !lacksReplay(rank))
            rank.scene.reset();
    }

    if (std::ranges::none_of(document.ranks,
                             [](const Document::Rank& rank) { return rank.summary && rank.summary->iterationsRead; }))
        document.open.reset();

    std::vector<std::shared_ptr<const RankSummary>> summaries;
    for (const Document::Rank& rank : document.ranks) {
        if (rank.failure.empty() && !isStale(rank, document))
            summaries.push_back(rank.summary);
    }
    const bool partial = summaries.size() < document.ranks.size();
    document.diagnostics = checkJob(std::move(summaries), document.repairs, Target::Chakra, partial);
    if (!partial && !document.diagnostics.multiRank.ranks.empty()) {
        for (Document::Rank& rank : document.ranks)
            rank.transfers = document.diagnostics.transfersOf(rank.input->rank);
    }
    return document;
}

Document settle(const Document& earlier, const Wanted& wanted, Progress& progress)
{
    Document document = advance(earlier, wanted, progress);
    while (document.anyStale())
        document = advance(document, wanted, progress);
    return document;
}

} // namespace tracemend
