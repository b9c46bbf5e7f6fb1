#include "core/present/Document.h"

#include "core/link/LoadTrace.h"

namespace tracemend {
namespace {

bool isStale(const Document::Rank& rank, const Repairs& repairs)
{
    return (!rank.summary && rank.failure.empty()) || rank.applied != repairsOfRank(repairs, rank.input->rank);
}

void update(Document::Rank& rank, const Repairs& repairs, Progress& progress)
{
    const AnalysisPtr earlier = rank.scene ? rank.scene->analysis : nullptr;
    std::shared_ptr<const Trace> trace = earlier ? earlier->model.trace : loadTrace(*rank.input, progress);
    if (rank.summary && !std::ranges::equal(rank.summary->inputs, identitiesOf(*trace), {}, &InputIdentity::fingerprint,
                                            &InputIdentity::fingerprint))
        throw Failure("the files of rank " + std::to_string(trace->rank) + " have changed since they were opened");
    const Graph* untrimmed = rank.scene ? rank.scene->untrimmed.get() : nullptr;
    rank.scene = makeScene(analyse(std::move(trace), repairs, earlier, progress, untrimmed), rank.scene, progress);
    rank.summary = rank.scene->analysis->summary;
    rank.applied = rank.scene->model().repairs;
    rank.failure.clear();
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
    return std::ranges::any_of(ranks, [this](const Rank& rank) { return isStale(rank, repairs); });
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
            update(rank, document.repairs, progress);
            worked = true;
        }
    }
    constexpr std::uint64_t spareBytes = std::uint64_t{64} << 20; // of input, kept for ranks that are not in use
    std::uint64_t held = 0;
    for (Document::Rank& rank : document.ranks) {
        if (isUsed(rank))
            continue;
        if (isStale(rank, document.repairs) && (rank.scene || !std::exchange(worked, true))) {
            try {
                update(rank, document.repairs, progress);
            } catch (const Failure& failure) {
                rank = {rank.input, nullptr, rank.summary, repairsOfRank(document.repairs, rank.input->rank),
                        failure.what()};
            }
        }
        for (const InputIdentity& input : rank.scene ? rank.summary->inputs : Identities())
            held += input.fingerprint.bytes;
        if (held > spareBytes)
            rank.scene.reset();
    }

    std::vector<std::shared_ptr<const RankSummary>> summaries;
    for (const Document::Rank& rank : document.ranks) {
        if (rank.failure.empty() && !isStale(rank, document.repairs))
            summaries.push_back(rank.summary);
    }
    const bool partial = summaries.size() < document.ranks.size();
    document.verdict = judge(std::move(summaries), document.repairs, Target::Chakra, partial);
    return document;
}

} // namespace tracemend
