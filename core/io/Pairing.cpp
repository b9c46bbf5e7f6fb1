#include "core/io/Pairing.h"

#include "core/base/Text.h"
#include "core/io/Limits.h"

#include <fmt/format.h>

#include <map>
#include <regex>

namespace tracemend {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<InputFile*>;

std::string nameOf(const InputFile& file)
{
    return printable(file.path.filename().string());
}

class Collector {
public:
    std::vector<InputFile> files;
    std::vector<std::string> notes;

    void add(const Path& path)
    {
        std::error_code error;
        if (fs::is_directory(path, error)) {
            addFolder(path);
        } else if (m_seen.insert(fs::weakly_canonical(path, error)).second) {
            files.push_back(identify(path));
            if (files.back().kind == InputKind::Other)
                throw Failure(
                    fmt::format("{} is not a trace: it is {}", printable(path.string()), files.back().description));
        }
    }

private:
    static std::vector<Path> list(const Path& folder)
    {
        std::error_code error;
        std::vector<Path> entries;
        for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
            if (!entry->path().filename().string().starts_with('.'))
                entries.push_back(entry->path());
        }
        if (error)
            throw Failure(fmt::format("cannot list {}: {}", printable(folder.string()), error.message()));
        std::ranges::sort(entries);
        return entries;
    }

    void addEntries(const Path& folder, std::vector<InputFile>& found, std::vector<Path>& subfolders)
    {
        for (const Path& entry : list(folder)) {
            std::error_code error;
            if (fs::is_directory(entry, error)) {
                subfolders.push_back(entry);
                continue;
            }
            if (!m_seen.insert(fs::weakly_canonical(entry, error)).second)
                continue;
            try {
                InputFile file = identify(entry);
                if (file.kind == InputKind::Other)
                    notes.push_back(fmt::format("Passed over {}: it is {}.", nameOf(file), file.description));
                else
                    found.push_back(std::move(file));
            } catch (const Failure& failure) {
                notes.push_back(fmt::format("Passed over a file: {}.", failure.what()));
            }
        }
    }

    void addFolder(const Path& folder)
    {
        const std::size_t seenBefore = m_seen.size();
        std::vector<InputFile> found;
        std::vector<Path> subfolders;
        addEntries(folder, found, subfolders);
        // A folder for each rank, or one for each kind of trace.
        std::vector<Path> deeper;
        for (const Path& subfolder : found.empty() ? subfolders : std::vector<Path>())
            addEntries(subfolder, found, deeper);
        if (found.empty() && (files.empty() || m_seen.size() > seenBefore)) {
            std::string message = fmt::format("{} holds no trace.", printable(folder.string()));
            for (std::size_t note = 0; note < std::min<std::size_t>(notes.size(), 5); ++note)
                (message += ' ') += notes[note];
            throw Failure(message);
        }

        // What was made from the traces often lies beside them; the originals say more.
        const auto stage = [](const InputFile& file) {
            return file.kind == InputKind::Et ? 2 : file.kind == InputKind::Linked ? 1 : 0;
        };
        int earliest = 2;
        for (const InputFile& file : found)
            earliest = std::min(earliest, stage(file));
        for (InputFile& file : found) {
            if (stage(file) == earliest)
                files.push_back(std::move(file));
            else
                notes.push_back(
                    fmt::format("Passed over {}: it is {}, and the folder has the traces that come before it.",
                                nameOf(file), file.description));
        }
    }

    std::set<Path> m_seen;
};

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

/// The rank that a name states in so many words: "rank3", "worker_3", "trace.3.et".
std::optional<int> statedRank(const InputFile& file)
{
    static const std::regex pattern(
        R"((?:rank|worker)[-_.]?(\d{1,6})(?!\d)|\.(\d{1,6})\.et(?:\.gz)?$|\D\.(\d{1,6})\.json(?:\.gz)?$)",
        std::regex::icase);
    const std::string name = file.path.filename().string();
    std::smatch match;
    if (!std::regex_search(name, match, pattern))
        return std::nullopt;
    return std::stoi(match[1].matched ? match[1] : match[2].matched ? match[2] : match[3]);
}

/// Ranks for files of one kind: from a word in their names, else from the first number that tells them all apart.
/// Nothing is assigned if there is neither.
void rankByName(const Files& files, bool aloneMayUseNumber)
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
        if (distinct.size() == files.size()) {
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
    for (InputFile* file : files) {
        std::set<std::optional<int>> ranks;
        for (const InputFile* partner : partners) {
            if (file->kind == InputKind::Device ? sharePid(*partner, *file) : sharePid(*file, *partner))
                ranks.insert(partner->rank);
        }
        const auto sameProcess = [file](const InputFile* other) { return other != file && other->pids == file->pids; };
        if (!file->rank && ranks.size() == 1 &&
            (file->kind == InputKind::Device || std::ranges::none_of(files, sameProcess)))
            file->rank = *ranks.begin();
    }
}

Files unranked(const Files& files)
{
    Files result;
    std::ranges::copy_if(files, std::back_inserter(result), [](const InputFile* file) { return !file->rank; });
    return result;
}

void assignRanks(std::vector<InputFile>& files)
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
    rankByPid(hosts, devices);

    std::set<int> deviceRanks;
    for (const InputFile* device : devices) {
        if (device->rank)
            deviceRanks.insert(*device->rank);
    }
    if (hosts.size() == 1 && deviceRanks.size() == 1 && !hosts[0]->rank)
        hosts[0]->rank = *deviceRanks.begin();
    if (const Files rest = unranked(hosts); !rest.empty())
        rankByName(rest, deviceRanks.size() > 1);
    if (hosts.size() == 1 && !hosts[0]->rank && devices.size() == 1)
        hosts[0]->rank = statedRank(*devices[0]);
    if (hosts.size() == 1 && !hosts[0]->rank && deviceRanks.empty())
        hosts[0]->rank = 0;

    rankByPid(devices, hosts);
    const Files rest = unranked(devices);
    if (hosts.size() == 1 && devices.size() == 1 && !rest.empty())
        rest[0]->rank = hosts[0]->rank;
    else if (!rest.empty())
        rankByName(rest, false);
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
        throw AmbiguousInputs(fmt::format("{} and {} {}", nameOf(one), nameOf(other), why), files);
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
            if (!input.host)
                refuse(devices[0], devices[at],
                       fmt::format("are both device traces of rank {}; give the host trace too, or only one", rank));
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
    Collector collector;
    for (const Path& path : paths)
        collector.add(path);
    if (collector.files.empty())
        throw Failure("no input was given");
    assignRanks(collector.files);
    Inputs inputs{groupByRank(collector.files), std::move(collector.notes)};
    const bool anyPair =
        std::ranges::any_of(inputs.ranks, [](const RankInput& rank) { return rank.paths().size() > 1; });
    for (const RankInput& rank : inputs.ranks) {
        if (anyPair && rank.paths().size() == 1)
            inputs.notes.push_back(fmt::format("Rank {} has no {} trace.", rank.rank, rank.host ? "device" : "host"));
    }
    return inputs;
}

} // namespace tracemend
