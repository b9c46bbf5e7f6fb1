#include "views/timeline/TimelineBands.h"
#include "core/base/Format.h"
#include "views/common/Look.h"

namespace tracemend {
namespace {

using Bands = std::vector<TimelineBand>;

/// What makes a rank's times those of all ranks: its base time, and what the transfers show of its clock.
Nanos clockOf(const Document& document, const Trace& trace)
{
    const std::vector<RankReplay>& ranks = document.diagnostics.multiRank.ranks;
    const auto found = std::ranges::find(ranks, trace.rank, &RankReplay::rank);
    return addTime(trace.baseTime, found == ranks.end() ? 0 : found->clock.correction);
}

TimelineBand bandOfTrack(const ScenePtr& scene, TrackIndex track, bool showsFrames)
{
    const TrackRows& drawn = *scene->timeline.byTrack[track];
    TimelineBand band{scene, track, 0, look::text(printable(scene->roles[track].title)), {}, &scene->markers[track]};
    band.hasFrames = !drawn.frames.empty();
    band.communicates = scene->roles[track].communicates;
    for (const std::vector<Row>* rows : {&scene->spans[track], &drawn.frames, &drawn.ops, &drawn.calls}) {
        for (std::size_t row = 0; row < rows->size() && (showsFrames || rows != &drawn.frames); ++row)
            band.rows.push_back(&(*rows)[row]);
    }
    return band;
}

/// Threads come first, then streams, and last the quiet threads.
Bands bandsOfRank(const ScenePtr& scene, BandOptions options)
{
    static const std::vector<Marker> noMarkers;
    const Trace& trace = scene->trace();
    Bands bands;
    Bands quiet;
    for (TrackIndex track{0}; track < trace.tracks.size(); ++track) {
        TimelineBand band = bandOfTrack(scene, track, options.showsFrames);
        const bool isQuiet = scene->roles[track].isQuiet && !band.communicates && band.markers->empty();
        if (!band.rows.empty() || !band.markers->empty())
            (isQuiet ? quiet : bands).push_back(std::move(band));
    }
    std::stable_partition(bands.begin(), bands.end(),
                          [&](const TimelineBand& band) { return !trace.tracks[band.track].isStream; });
    if (!scene->withoutTime.empty())
        bands.push_back({scene, none, 0, QObject::tr("no valid time"), {}, &scene->withoutTime});
    if (!quiet.empty())
        bands.push_back({.scene = scene,
                         .label = look::text(counted(quiet.size(), "quiet thread")),
                         .markers = &noMarkers,
                         .foldsQuietThreads = true,
                         .collapsed = !options.showsQuietThreads});
    if (options.showsQuietThreads)
        bands.insert(bands.end(), quiet.begin(), quiet.end());
    return bands;
}

void keepFirstRows(TimelineBand& band, std::size_t count)
{
    std::erase_if(band.rows, [](const Row* row) { return row->kind() != Row::Kind::Ops; });
    band.rows.resize(std::min(band.rows.size(), count));
    band.hasFrames = false;
}

/// Of many ranks in two runs, there is room only for what computes most and for what communicates.
void keepMainTracks(Bands& bands, bool withHost)
{
    std::erase_if(bands, [&](const TimelineBand& band) {
        if (band.track == none)
            return true;
        const bool isStream = band.scene->trace().tracks[band.track].isStream;
        return !band.communicates && !(band.scene->roles[band.track].isMain && (isStream || withHost));
    });
    for (TimelineBand& band : bands)
        keepFirstRows(band, band.communicates || band.scene->trace().tracks[band.track].isStream ? 1 : 2);
}

/// Each track of the other run goes under its namesake, or else last.
void addOtherRun(Bands& bands, Bands others, const OtherRun& run, const OtherRun::Rank& rank)
{
    for (TimelineBand& band : bands)
        band.run = look::text(run.ownLabel);
    for (TimelineBand& twin : others) {
        if (twin.track == none)
            continue;
        twin.other = &rank;
        twin.offset = rank.offset;
        twin.run = look::text(run.label);
        const auto own = std::ranges::find(bands, twin.label, &TimelineBand::label);
        bands.insert(own == bands.end() ? own : own + 1, std::move(twin));
    }
}

const OtherRun::Rank* findBeside(const OtherRunPtr& run, int rank)
{
    if (!run)
        return nullptr;
    const auto found = std::ranges::find(run->ranks, rank, &OtherRun::Rank::beside);
    return found == run->ranks.end() ? nullptr : &*found;
}

Bands bandsBesideOtherRun(const ScenePtr& scene, const Workspace& workspace, const OtherRun::Rank& other,
                          BandOptions options)
{
    Bands bands = bandsOfRank(scene, options);
    Bands twins = bandsOfRank(other.scene, options);
    if (workspace.otherRun()->ranks.size() > 1) {
        const bool withHost = scene == workspace.scene() || !scene->trace().usesDevice();
        keepMainTracks(bands, withHost);
        keepMainTracks(twins, withHost);
    }
    addOtherRun(bands, std::move(twins), *workspace.otherRun(), other);
    return bands;
}

} // namespace

std::vector<TimelineBand> listBands(const Workspace& workspace, BandOptions options)
{
    const Document& document = *workspace.document();
    const bool onlyCommunication =
        workspace.comparesCommunication() && !workspace.comparedRanks().empty() && !workspace.otherRun();
    Bands all;
    std::set<int> ranks;
    for (const Document::Rank& rank : document.ranks) {
        const int number = rank.input->rank;
        const OtherRun::Rank* other = findBeside(workspace.otherRun(), number);
        const bool isCompared = !workspace.otherRun() && workspace.comparedRanks().contains(number);
        if (!rank.scene || (number != workspace.rank() && !other && !isCompared))
            continue;
        ranks.insert(number);
        for (TimelineBand& band :
             other ? bandsBesideOtherRun(rank.scene, workspace, *other, options) : bandsOfRank(rank.scene, options)) {
            if (onlyCommunication && !band.communicates && number != workspace.rank())
                continue;
            if (onlyCommunication && band.communicates && band.scene->trace().tracks[band.track].isStream)
                keepFirstRows(band, band.rows.size());
            band.offset += clockOf(document, rank.scene->trace()) - clockOf(document, workspace.scene()->trace());
            all.push_back(std::move(band));
        }
    }
    for (TimelineBand& band : all) {
        if (ranks.size() > 1)
            band.label.prepend(QObject::tr("rank %1: ").arg(band.scene->trace().rank));
    }
    if (onlyCommunication)
        std::stable_partition(all.begin(), all.end(), std::mem_fn(&TimelineBand::communicates));
    return all;
}

} // namespace tracemend
