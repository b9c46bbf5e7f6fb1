#include "core/import/files/Pairing.h"

#include "core/base/Limits.h"
#include "core/base/Numbers.h"
#include "core/base/Text.h"
#include "core/import/files/Collecting.h"

#include <fmt/format.h>

#include <map>
#include <regex>
#include <utility>

namespace tracemend {
namespace {

using Files = std::vector<InputFile*>;

std::string nameOf(const InputFile& file)
{
    return printable(file.path.filename().string());
}

std::vector<std::uint64_t> numbersIn(const std::string& text)
{
    std::vector<std::uint64_t> numbers;
    for (std::size_t at = text.find_first_of("0123456789"); at != std::string::npos;) {
        const std::size_t end = text.find_first_not_of("0123456789", at);
        numbers.push_back(parseInteger(text.substr(at, end - at)).value_or(noId));
        at = text.find_first_of("0123456789", end);
    }
    return numbers;
}

/// The rank that a name or its folder states in so many words: "rank3", "worker_3", "trace.3.et".
std::optional<int> statedRank(const InputFile& file)
{
    static const std::regex inName(
        R"(rank[-_.]?(\d{1,6})(?!\d)|worker[-_.]?(\d{1,6})(?!\d)|\.(\d{1,6})\.et(?:\.gz)?$|\D\.(\d{1,6})\.json(?:\.gz)?$)",
        std::regex::icase);
    static const std::regex asFolder(R"((?:rank|worker)[-_.]?(\d{1,6}))", std::regex::icase);
    constexpr std::size_t afterWorker = 2;
    const std::string name = file.path.filename().string();
    const std::string folder = file.path.parent_path().filename().string();
    std::smatch match;
    // PyTorch names a trace after its host and its pid, and the host may be called "worker".
    const bool nameStates = std::regex_search(name, match, inName) && !file.pids.contains(match.str(afterWorker));
    if (!nameStates && !std::regex_match(folder, match, asFolder))
        return std::nullopt;
    return std::stoi(
        *std::find_if(match.begin() + 1, match.end(), [](const std::ssub_match& part) { return part.matched; }));
}

/// Steps, batch sizes and seeds in names are numbers too. Ranks count up one by one.
bool looksLikeRanks(const Files& files, const std::set<std::uint64_t>& numbers)
{
    static const std::regex other(R"((?:^|[^a-z])(?:step|iter|iteration|epoch|bs|batch|seed|run)[-_.]?(\d+))",
                                  std::regex::icase);
    std::set<std::uint64_t> ofOtherThings;
    for (const InputFile* file : files) {
        const std::string name = (file->path.parent_path().filename() / file->path.filename()).string();
        if (std::smatch match; std::regex_search(name, match, other))
            ofOtherThings.insert(parseInteger(match.str(1)).value_or(noId));
    }
    const bool countUp = *numbers.rbegin() - *numbers.begin() + 1 == numbers.size();
    const bool ofSeveralProcesses = files.front()->pids != files.back()->pids || files.front()->pids.empty();
    if (!ofSeveralProcesses && findStepNumber(files.front()->path) != findStepNumber(files.back()->path))
        return false;
    return ofOtherThings != numbers && (countUp || (ofSeveralProcesses && numbers.contains(0)));
}

/// Ranks for files of one kind: from a word in their names, else from the first number that tells them all apart.
/// Nothing is assigned if there is neither.
void rankByName(const Files& files, bool aloneMayUseNumber, std::vector<std::string>& notes)
{
    if (std::ranges::all_of(files, [](const InputFile* file) { return statedRank(*file).has_value(); })) {
        for (InputFile* file : files)
            file->rank = statedRank(*file);
        return;
    }
    if (files.size() == 1 && !aloneMayUseNumber)
        return;
    std::vector<std::vector<std::uint64_t>> numbers;
    for (const InputFile* file : files) {
        numbers.push_back(numbersIn(file->path.filename().string()));
        for (const std::uint64_t number : numbersIn(file->path.parent_path().filename().string()))
            numbers.back().push_back(number);
    }
    for (std::size_t column = 0; column < numbers.front().size(); ++column) {
        std::set<std::uint64_t> distinct;
        for (std::size_t row = 0; row < files.size(); ++row) {
            if (column < numbers[row].size() && numbers[row][column] < static_cast<std::uint64_t>(limits::ranks) &&
                !files[row]->pids.contains(std::to_string(numbers[row][column])))
                distinct.insert(numbers[row][column]);
        }
        if (distinct.size() == files.size() && (aloneMayUseNumber || looksLikeRanks(files, distinct))) {
            notes.push_back(fmt::format(
                "No file states its rank, so the ranks are guessed from the names: {} is taken for rank {}.",
                nameOf(*files[0]), numbers[0][column]));
            for (std::size_t row = 0; row < files.size(); ++row)
                files[row]->rank = static_cast<int>(numbers[row][column]);
            return;
        }
    }
}

bool sharePid(const InputFile& host, const InputFile& device)
{
    return !host.pids.empty() && device.pids.contains(*host.pids.begin());
}

/// Gives each file without a rank that of its partners by pid, if they agree. Containers repeat pids across ranks.
void rankByPid(const Files& files, const Files& partners)
{
    std::map<std::string, std::set<std::optional<int>>> ranksOfPid;
    for (const InputFile* partner : partners) {
        for (const std::string& pid : partner->pids)
            ranksOfPid[pid].insert(partner->rank);
    }
    std::map<std::set<std::string>, int> filesOfProcess;
    for (const InputFile* file : files)
        ++filesOfProcess[file->pids];
    for (InputFile* file : files) {
        std::set<std::optional<int>> ranks;
        for (const std::string& pid : file->rank ? std::set<std::string>() : file->pids)
            ranks.insert(ranksOfPid[pid].begin(),
                         std::next(ranksOfPid[pid].begin(), std::min<std::ptrdiff_t>(std::ssize(ranksOfPid[pid]), 2)));
        if (ranks.size() == 1 && (file->kind == InputKind::Device || filesOfProcess[file->pids] == 1))
            file->rank = *ranks.begin();
    }
}

Files unranked(const Files& files)
{
    Files result;
    std::ranges::copy_if(files, std::back_inserter(result), [](const InputFile* file) { return !file->rank; });
    return result;
}

/// An on-demand trace states rank 0 whatever its rank is.
void preferNamesToOneStatedRank(const Files& devices, std::vector<std::string>& notes)
{
    std::set<std::optional<int>> stated;
    std::set<std::optional<int>> named;
    for (const InputFile* device : devices) {
        stated.insert(device->rank);
        named.insert(statedRank(*device));
    }
    const bool ofSeveralProcesses =
        devices.size() > 1 && (devices.front()->pids != devices.back()->pids ||
                               devices.front()->path.parent_path() != devices.back()->path.parent_path());
    if (!ofSeveralProcesses || stated != std::set{std::optional(0)} || named.size() < devices.size() ||
        named.contains(std::nullopt))
        return;
    for (InputFile* device : devices)
        device->rank = statedRank(*device);
    notes.emplace_back("All device traces state rank 0, so their ranks are taken from their names.");
}

/// A server's front end writes a trace of its own beside those of the ranks.
void passOverBystanders(std::vector<InputFile>& files, std::vector<std::string>& notes)
{
    const auto namesRank = [](const InputFile& file) {
        return file.kind == InputKind::Device && (file.rank || statedRank(file));
    };
    const auto isBystander = [&](const InputFile& file) {
        const auto sharesPid = [&](const InputFile& other) {
            return &other != &file && (sharePid(other, file) || other.pids == file.pids);
        };
        return file.kind == InputKind::Device && !namesRank(file) && std::ranges::none_of(files, sharesPid);
    };
    if (std::ranges::count_if(files, namesRank) < 2)
        return;
    std::vector<InputFile> kept;
    for (const InputFile& file : files) {
        if (isBystander(file) && !rankFromTrailer(file.path))
            notes.push_back(fmt::format("Skipped {}: it is of a process with no rank, beside the traces of the ranks.",
                                        nameOf(file)));
        else
            kept.push_back(file);
    }
    files = std::move(kept);
}

/// Makes one input of each rank that a merged device trace holds. Beside the ranks' own traces, it is skipped.
void splitMergedRanks(std::vector<InputFile>& files, std::vector<std::string>& notes)
{
    const auto isMerged = [](const InputFile& file) { return !file.mergedRank.empty(); };
    const auto isPlainDevice = [&](const InputFile& file) { return file.kind == InputKind::Device && !isMerged(file); };
    const bool hasOriginals = std::ranges::any_of(files, isPlainDevice);
    for (const InputFile& file : std::exchange(files, {})) {
        if (!isMerged(file)) {
            files.push_back(file);
            continue;
        }
        if (hasOriginals) {
            notes.push_back(fmt::format("Skipped {}: it merges ranks, and their own traces are there.", nameOf(file)));
            continue;
        }
        // A label has the ranks of tensor, data and pipeline parallelism. The first changes quickest.
        std::map<std::vector<std::uint64_t>, std::string> labels;
        for (const std::string& label : listMergedRanks(file)) {
            const std::vector<std::uint64_t> numbers = numbersIn(label);
            labels[{numbers.rbegin(), numbers.rend()}] = label;
        }
        int rank = labels.size() == 1 ? file.rank.value_or(0) : 0;
        for (const auto& [numbers, label] : labels) {
            InputFile& part = files.emplace_back(file);
            part.mergedRank = label;
            part.rank = label.starts_with('[')
                            ? rank++
                            : static_cast<int>(std::min<std::uint64_t>(numbers[0], limits::ranks - 1));
            part.pids.clear();
        }
        if (labels.size() > 1)
            notes.push_back(fmt::format("{} merges {} ranks. It is split{}.", nameOf(file), labels.size(),
                                        file.mergedRank.starts_with('[')
                                            ? ", from " + printable(labels.begin()->second) + " as rank 0 on"
                                            : ""));
    }
}

/// Takes out the device traces that hold nothing, unless a host trace needs them or there is no other. Returns a
/// sentence for each.
std::vector<std::string> takeOutEmpty(std::vector<InputFile>& files)
{
    std::set<std::optional<int>> ranksWithHost;
    for (const InputFile& file : files) {
        if (file.kind != InputKind::Device)
            ranksWithHost.insert(file.rank);
    }
    std::vector<std::string> sentences;
    if (std::ranges::all_of(files, &InputFile::isEmpty))
        return sentences;
    std::erase_if(files, [&](const InputFile& file) {
        if (!file.isEmpty || ranksWithHost.contains(file.rank))
            return false;
        sentences.push_back(fmt::format("Skipped {} of rank {}: it holds no operator and no device op.", nameOf(file),
                                        file.rank.value_or(0)));
        return true;
    });
    return sentences;
}

/// Like groupByRank(), but where the user must choose, the files that were skipped are offered too.
std::vector<RankInput> groupOrOfferAll(const std::vector<InputFile>& files, const std::vector<InputFile>& all)
{
    try {
        return groupByRank(files);
    } catch (const AmbiguousInputs& doubt) {
        std::vector<InputFile> offered = files;
        std::ranges::copy_if(all, std::back_inserter(offered), [&](const InputFile& file) {
            return std::ranges::count(files, file.path, &InputFile::path) == 0;
        });
        throw AmbiguousInputs(doubt.what(), offered, offered.size() - files.size());
    }
}

void assignRanks(std::vector<InputFile>& files, std::vector<std::string>& notes)
{
    Files hosts;
    Files devices;
    for (InputFile& file : files)
        (file.kind == InputKind::Device ? devices : hosts).push_back(&file);
    for (InputFile* device : unranked(devices)) {
        constexpr std::uint64_t quickToInflate = std::uint64_t{4} << 20;
        if (devices.size() > 1 || device->storedSize < quickToInflate || !Source(device->path).compressed())
            device->rank = rankFromTrailer(device->path);
    }
    preferNamesToOneStatedRank(devices, notes);
    rankByPid(hosts, devices);

    std::set<int> deviceRanks;
    for (const InputFile* device : devices) {
        if (device->rank)
            deviceRanks.insert(*device->rank);
    }
    if (hosts.size() == 1 && deviceRanks.size() == 1 && !hosts[0]->rank)
        hosts[0]->rank = *deviceRanks.begin();
    if (const Files rest = unranked(hosts); !rest.empty())
        rankByName(rest, deviceRanks.size() > 1, notes);
    if (hosts.size() == 1 && !hosts[0]->rank && devices.size() == 1)
        hosts[0]->rank = statedRank(*devices[0]);
    if (hosts.size() == 1 && !hosts[0]->rank && deviceRanks.empty())
        hosts[0]->rank = 0;

    rankByPid(devices, hosts);
    const Files rest = unranked(devices);
    if (hosts.size() == 1 && devices.size() == 1 && !rest.empty())
        rest[0]->rank = hosts[0]->rank;
    else if (!rest.empty())
        rankByName(rest, false, notes);
    for (InputFile& file : files)
        file.rank = file.rank.value_or(0);
}

} // namespace

std::vector<Path> RankInput::paths() const
{
    std::vector<Path> result;
    if (host)
        result.push_back(host->path);
    for (const InputFile& device : devices)
        result.push_back(device.path);
    return result;
}

std::vector<Path> Inputs::paths() const
{
    std::vector<Path> result;
    for (const RankInput& rank : ranks)
        std::ranges::copy(rank.paths(), std::back_inserter(result));
    return result;
}

std::vector<RankInput> groupByRank(const std::vector<InputFile>& files)
{
    const auto refuse = [&files](const InputFile& one, const InputFile& other, std::string_view why) {
        const auto name = [&](const InputFile& file) {
            return nameOf(one) == nameOf(other) ? printable(file.path.string()) : nameOf(file);
        };
        throw AmbiguousInputs(fmt::format("{} and {} {}", name(one), name(other), why), files);
    };
    std::map<int, RankInput> byRank;
    for (const InputFile& file : files) {
        RankInput& input = byRank[file.rank.value_or(0)];
        input.rank = file.rank.value_or(0);
        if (file.kind == InputKind::Device)
            input.devices.push_back(file);
        else if (input.host)
            refuse(*input.host, file,
                   fmt::format("are {} and {} of the same rank, {}; give one, or put the rank in their names (rank1)",
                               input.host->description, file.description, input.rank));
        else
            input.host = file;
    }
    std::vector<RankInput> ranks;
    for (auto& [rank, input] : byRank) {
        std::vector<InputFile>& devices = input.devices;
        std::ranges::stable_sort(devices, {}, &InputFile::firstTime);
        if (input.host && input.host->kind != InputKind::Host && !devices.empty())
            refuse(*input.host, devices[0],
                   fmt::format("cannot be linked: the first is {} already; open it alone, or give the host trace",
                               input.host->description));
        for (std::size_t at = 1; at < devices.size(); ++at) {
            // Containers give many runs one pid, so only the numbers of the steps show that a run went on.
            if (!input.host && findStepNumber(devices[at].path) <= findStepNumber(devices[at - 1].path))
                refuse(devices[at - 1], devices[at],
                       fmt::format("are both device traces of rank {}, and not later steps of one run; give the host "
                                   "trace too, or only one",
                                   rank));
            if (devices[at].pids != devices[0].pids || devices[at].firstTime == devices[at - 1].firstTime)
                refuse(devices[at - 1], devices[at],
                       fmt::format("are both device traces of rank {}, and not cycles of one run; give one", rank));
        }
        ranks.push_back(std::move(input));
    }
    return ranks;
}

Inputs findInputs(std::span<const Path> paths)
{
    Collection found = collectTraces(paths);
    if (found.files.empty())
        throw Failure("no input was given");
    splitMergedRanks(found.files, found.notes);
    const std::vector<InputFile> all = found.files;
    passOverBystanders(found.files, found.notes);
    assignRanks(found.files, found.notes);
    const std::vector<std::string> empty = takeOutEmpty(found.files);
    found.notes.insert(found.notes.end(), empty.begin(), empty.end());
    Inputs inputs{groupOrOfferAll(found.files, all), std::move(found.notes)};
    if (!empty.empty())
        inputs.ranks.front().emptyRank = empty.front();

    const bool anyPair =
        std::ranges::any_of(inputs.ranks, [](const RankInput& rank) { return rank.host && !rank.devices.empty(); });
    bool anyHostAlone = false;
    for (RankInput& rank : inputs.ranks) {
        const bool isHostAlone = rank.host && rank.host->kind == InputKind::Host && rank.devices.empty();
        const bool lacksPartner = isHostAlone || !rank.host;
        if (lacksPartner && !found.unusable.empty())
            rank.absence =
                found.unusable.front() + (found.unusable.size() > 1 ? " The notes name more such files." : "");
        else if (lacksPartner && anyPair)
            rank.absence = "Other ranks have both traces.";
        if (!rank.host && rank.devices.size() > 1 && &rank == &inputs.ranks.front())
            inputs.notes.push_back(fmt::format("The {} device traces of rank {} are read as steps of one run. The time "
                                               "between them is untraced, and is in no step.",
                                               rank.devices.size(), rank.rank));
        anyHostAlone |= isHostAlone && rank.absence.empty();
    }
    if (anyHostAlone)
        inputs.notes.emplace_back("A host trace has no times, so without its device trace every time is 0.");
    return inputs;
}

} // namespace tracemend
