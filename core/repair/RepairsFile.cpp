#include "core/repair/RepairsFile.h"

#include "core/base/Format.h"
#include "core/base/JsonText.h"
#include "core/base/Limits.h"
#include "core/repair/JsonValues.h"
#include "core/repair/RepairJson.h"

#include <fmt/format.h>

#include <charconv>

namespace tracemend {
namespace {

constexpr std::string_view formatName = "tracemend-repairs";

using namespace saved;

InputIdentity identityOf(const Json& json)
{
    InputIdentity identity{string("name", member(json, "name")), {}};
    identity.fingerprint.bytes = static_cast<std::uint64_t>(number("bytes", member(json, "bytes"), 0, maxTime));
    const std::string crc = string("crc64", member(json, "crc64"));
    if (std::from_chars(crc.data(), crc.data() + crc.size(), identity.fingerprint.crc64, 16).ec != std::errc())
        refuse("crc64", crc);
    return identity;
}

std::string namesOf(const Identities& identities)
{
    std::string names;
    for (const InputIdentity& identity : identities)
        names += fmt::format("{}{} ({})", names.empty() ? "" : " and ", printable(identity.name),
                             counted(identity.fingerprint.bytes, "byte"));
    return names;
}

} // namespace

std::string RepairsFile::text() const
{
    Json json = {{"format", formatName}, {"version", version}, {"inputs", Json::array()}, {"repairs", Json::array()}};
    for (const auto& [rank, identities] : inputs) {
        Json files = Json::array();
        for (const InputIdentity& identity : identities)
            files.push_back({{"name", identity.name},
                             {"bytes", identity.fingerprint.bytes},
                             {"crc64", fmt::format("{:016x}", identity.fingerprint.crc64)}});
        json["inputs"].push_back({{"rank", rank}, {"files", files}});
    }
    for (const Repair& repair : repairs)
        json["repairs"].push_back(repairToJson(repair));
    return jsonText(json, 2) + '\n';
}

RepairsFile RepairsFile::parse(std::string_view text, const std::string& name)
{
    std::string where;
    try {
        const Json json = isShallow(text) ? parseJson(text) : Json();
        if (const std::size_t line = json.is_null() && isShallow(text) ? lineOfSyntaxError(text) : 0; line > 0)
            throw Failure(fmt::format("it is not a whole JSON object: there is a syntax error in line {}", line));
        if (!json.is_object())
            throw Failure("it is not a whole JSON object");
        if (textOf(member(json, "format")) != formatName)
            throw Failure("it is not a repairs file");
        if (const auto stated = number("version", member(json, "version"), 1, none); stated > version)
            throw Failure(
                fmt::format("it has version {}, from a newer Tracemend; this one reads up to {}", stated, version));
        RepairsFile file;
        for (const Json& input : array("inputs", member(json, "inputs"))) {
            Identities& identities =
                file.inputs[static_cast<int>(number("rank", member(input, "rank"), 0, limits::ranks))];
            for (const Json& identity : array("files", member(input, "files")))
                identities.push_back(identityOf(identity));
        }
        for (const Json& repair : array("repairs", member(json, "repairs"))) {
            where = fmt::format("in repair {}, ", file.repairs.size() + 1);
            file.repairs.push_back(repairFromJson(repair));
            if (!file.repairs.back().forAllRanks() && !file.inputs.contains(file.repairs.back().rank))
                throw Failure("the rank is not among the inputs");
        }
        // Repairs that go by name alone fit the next capture too.
        if (!file.repairs.empty() && std::ranges::all_of(file.repairs, &Repair::selector))
            file.inputs.clear();
        return file;
    } catch (const Failure& failure) {
        throw Failure(fmt::format("cannot use the repairs in {}: {}{}", name, where, failure.what()));
    }
}

RepairsFile RepairsFile::read(const Path& path)
{
    const Source source(path);
    constexpr std::uint64_t mostBytes = std::uint64_t{256} << 20;
    if (source.storedSize() > mostBytes)
        throw Failure(fmt::format("{} is too large to be a repairs file", source.name()));
    return parse(source.read(0, source.storedSize()), source.name());
}

void RepairsFile::checkMadeFor(int rank, const Identities& identities) const
{
    const auto found = inputs.find(rank);
    if (found != inputs.end() &&
        !std::ranges::equal(found->second, identities, {}, &InputIdentity::fingerprint, &InputIdentity::fingerprint))
        throw Failure(
            fmt::format("the repairs were made for another trace: rank {} was {}, and the content of {} differs", rank,
                        namesOf(found->second), namesOf(identities)));
}

void RepairsFile::checkSharesRank(const std::vector<int>& ranks) const
{
    if (!inputs.empty() && std::ranges::none_of(ranks, [this](int rank) { return inputs.contains(rank); }))
        throw Failure(fmt::format("the repairs were made for another trace: rank {}, {}", inputs.begin()->first,
                                  namesOf(inputs.begin()->second)));
}

Identities identitiesOf(const Trace& trace)
{
    Identities identities;
    for (const TraceFile* file : trace.files())
        identities.push_back({file->source->name(), file->report.fingerprint});
    return identities;
}

} // namespace tracemend
