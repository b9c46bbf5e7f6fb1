#include "core/repair/RepairsFile.h"

#include "core/io/JsonText.h"
#include "core/io/Limits.h"

#include <fmt/format.h>

#include <charconv>

namespace tracemend {
namespace {

constexpr std::string_view formatName = "tracemend-repairs";

std::string textOf(Place place)
{
    return placeText({place, place.offset});
}

Json toJson(const Repair& repair)
{
    Json json = {{"kind", nameOf(repair.kind)}, {"label", repair.label}};
    const auto put = [&json](const char* key, const auto& value) {
        if (value)
            json[key] = *value;
    };
    if (!repair.forAllRanks())
        json["rank"] = repair.rank;
    if (!repair.enabled)
        json["enabled"] = false;
    for (const PlaceRange& range : repair.targets)
        json["targets"].push_back(placeText(range));
    if (repair.other)
        json["other"] = textOf(*repair.other);
    for (const auto& [from, to] : repair.edges)
        json["edges"].push_back(Json::array({textOf(from), textOf(to)}));
    put("start_ns", repair.start);
    put("duration_ns", repair.duration);
    if (repair.comm.type)
        json["type"] = describe(*repair.comm.type);
    put("bytes", repair.comm.bytes);
    put("group", repair.comm.group);
    put("peer", repair.comm.peer);
    if (!repair.trim.annotation.empty())
        json["annotation"] = repair.trim.annotation;
    put("iterations", repair.trim.iterations);
    put("times_ns", repair.trim.times);
    if (!repair.problem.empty())
        json["problem"] = repair.problem;
    if (repair.worldSize != 0)
        json["world_size"] = repair.worldSize;
    return json;
}

[[noreturn]] void refuse(const std::string& key, const Json& value)
{
    throw Failure(fmt::format("\"{}\" cannot be {}", printable(key), shortened(jsonText(value))));
}

std::int64_t number(const std::string& key, const Json& value, std::int64_t lowest, std::int64_t highest)
{
    const bool fits = value.is_number_integer() && (!value.is_number_unsigned() ||
                                                    value.get<std::uint64_t>() <= static_cast<std::uint64_t>(highest));
    if (!fits || value.get<std::int64_t>() < lowest || value.get<std::int64_t>() > highest)
        refuse(key, value);
    return value.get<std::int64_t>();
}

std::string string(const std::string& key, const Json& value)
{
    if (!value.is_string())
        refuse(key, value);
    return value.get<std::string>();
}

const Json& array(std::string_view key, const Json& value, std::size_t size = 0)
{
    if (!value.is_array() || (size != 0 && value.size() != size))
        refuse(std::string(key), value);
    return value;
}

PlaceRange place(const std::string& key, const Json& value)
{
    const auto parsed = parsePlace(string(key, value));
    if (!parsed)
        refuse(key, value);
    return *parsed;
}

std::pair<std::int64_t, std::int64_t> span(const std::string& key, const Json& value, std::int64_t highest)
{
    const std::int64_t first = number(key, array(key, value, 2)[0], 0, highest);
    return {first, number(key, value[1], first, highest)};
}

RepairKind kindOf(const Json& value)
{
    for (std::size_t kind = 0; kind < repairKindCount; ++kind) {
        if (string("kind", value) == nameOf(static_cast<RepairKind>(kind)))
            return static_cast<RepairKind>(kind);
    }
    refuse("kind", value);
}

void readCommField(const std::string& key, const Json& value, CommEdit& comm)
{
    if (key == "type") {
        comm.type = commTypeOf(string(key, value));
        if (value != describe(*comm.type))
            refuse(key, value);
    } else if (key == "bytes") {
        comm.bytes = number(key, value, 0, maxCommBytes);
    } else if (key == "group") {
        comm.group = string(key, value);
    } else if (key == "peer") {
        comm.peer = static_cast<int>(number(key, value, 0, limits::ranks));
    } else if (key != "kind") {
        throw Failure(fmt::format("\"{}\" is not a field of a repair", shortened(key)));
    }
}

Repair fromJson(const Json& json)
{
    Repair repair;
    repair.kind = kindOf(member(json, "kind"));
    for (const auto& item : json.items()) {
        const std::string& key = item.key();
        const Json& value = item.value();
        if (key == "label") {
            repair.label = string(key, value);
        } else if (key == "rank") {
            repair.rank = static_cast<int>(number(key, value, 0, limits::ranks));
        } else if (key == "enabled") {
            repair.enabled = value.is_boolean() ? value.get<bool>() : number(key, value, 0, 1) != 0;
        } else if (key == "targets") {
            for (const Json& target : array(key, value))
                repair.targets.push_back(place(key, target));
        } else if (key == "other") {
            repair.other = place(key, value).first;
        } else if (key == "edges") {
            for (const Json& edge : array(key, value)) {
                const Place from = place(key, array(key, edge, 2)[0]).first;
                repair.edges.emplace_back(from, place(key, edge[1]).first);
            }
        } else if (key == "start_ns") {
            repair.start = number(key, value, 1, maxTime);
        } else if (key == "duration_ns") {
            repair.duration = number(key, value, repair.kind == RepairKind::ShiftClock ? -maxDuration : 0, maxDuration);
        } else if (key == "annotation") {
            repair.trim.annotation = string(key, value);
        } else if (key == "iterations") {
            repair.trim.iterations = span(key, value, none - 1);
        } else if (key == "times_ns") {
            repair.trim.times = span(key, value, maxTime);
        } else if (key == "problem") {
            repair.problem = string(key, value);
        } else if (key == "world_size") {
            repair.worldSize = static_cast<int>(number(key, value, 1, limits::ranks));
        } else {
            readCommField(key, value, repair.comm);
        }
    }
    if (repair.label.empty())
        repair.label = nameOf(repair.kind);
    return repair;
}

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
        json["repairs"].push_back(toJson(repair));
    return jsonText(json, 2) + '\n';
}

RepairsFile RepairsFile::parse(std::string_view text, const std::string& name)
{
    std::string where;
    try {
        const Json json = isShallow(text) ? parseJson(text) : Json();
        if (!json.is_object())
            throw Failure("it is not a whole JSON object");
        if (tracemend::textOf(member(json, "format")) != formatName)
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
            file.repairs.push_back(fromJson(repair));
            if (!file.repairs.back().forAllRanks() && !file.inputs.contains(file.repairs.back().rank))
                throw Failure("the rank is not among the inputs");
        }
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
