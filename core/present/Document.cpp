#include "core/present/Document.h"

namespace tracemend {
namespace {

bool isStale(const Document::Rank& rank, const Repairs& repairs)
{
    return (!rank.summary && rank.failure.empty()) || rank.applied != repairsOfRank(repairs, rank.input->rank) ||
           (rank.failure.empty() && rank.summary->transfers != rank.transfers);
}

bool lacksReplay(const Document::Rank& rank)
{
    return rank.scene && !rank.summary->replayed;
}

void update(Document::Rank& rank, const Repairs& repairs, bool replay, Progress& progress)
{
    RepairsFile known{{}, repairs};
    RankOptions options{.transfers = rank.transfers, .replay = replay};
    if (rank.summary)
        known.inputs[rank.input->rank] = rank.summary->inputs;
    if (rank.scene) {
        options.earlier = rank.scene->analysis;
        options.untrimmed = rank.scene->untrimmed.get();
    }
    rank.scene = makeScene(openRank(*rank.input, known, options, progress), rank.scene, progress);
    rank.summary = rank.scene->analysis->summary;
    rank.applied = rank.scene->model().repairs;
    rank.failure.clear();
    if (!rank.names)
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
    return std::ranges::any_of(ranks, [this](const Rank& rank) { return isStale(rank, repairs) || lacksReplay(rank); });
}

JobOptions Document::jobOptions() const
{
    JobOptions options;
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

Document advance(const Document& earlier, Repairs repairs, const std::vector<int>& inUse, Progress& progress)
{
    Document document{earlier.inputs, std::move(repairs), earlier.ranks};
    const auto isUsed = [&](const Document::Rank& rank) { return std::ranges::count(inUse, rank.input->rank) > 0; };
    bool worked = false;
    for (Document::Rank& rank : document.ranks) {
        if (isUsed(rank) && (!rank.scene || isStale(rank, document.repairs))) {
            update(rank, document.repairs, false, progress);
            worked = true;
        }
    }
    // The replay follows the picture.
    if (!worked) {
        for (Document::Rank& rank : document.ranks) {
            if (lacksReplay(rank)) {
                update(rank, document.repairs, true, progress);
                worked = true;
            }
        }
    }
    constexpr std::uint64_t spareBytes = std::uint64_t{64} << 20; // of input, kept for ranks that are not in use
    std::uint64_t held = 0;
    for (Document::Rank& rank : document.ranks) {
        if (isUsed(rank))
            continue;
        if (isStale(rank, document.repairs) && (rank.scene || !worked)) {
            worked = worked || !rank.scene;
            try {
                update(rank, document.repairs, true, progress);
            } catch (const Failure& failure) {
                rank = {rank.input, nullptr, rank.summary, repairsOfRank(document.repairs, rank.input->rank),
                        failure.what()};
            }
        }
        for (const InputIdentity& input : rank.scene ? rank.summary->inputs : Identities())
            held += input.fingerprint.bytes;
        if (held > spareBytes && !lacksReplay(rank))
            rank.scene.reset();
    }

    std::vector<std::shared_ptr<const RankSummary>> summaries;
    for (const Document::Rank& rank : document.ranks) {
        if (rank.failure.empty() && !isStale(rank, document.repairs))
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

} // namespace tracemend
