#include "core/repair/RepairJson.h"

#include "core/base/Limits.h"
#include "core/repair/JsonValues.h"

#include <fmt/format.h>

#include <set>

namespace tracemend {
namespace {

using namespace saved;

/// The values that a number may have.
struct Range {
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
};

// The fields of each action. One list serves both reading and writing. A field must be there unless its member is a
// std::optional, or `file.optional` names it.
// clang-format off
void fieldsOf(action::Link& a, auto& file)             { file("targets", a.targets); file("other", a.launcher); }
void fieldsOf(action::LinkByNeighbours& a, auto& file) { file("targets", a.targets); }
void fieldsOf(action::Unlink& a, auto& file)           { file("targets", a.targets); }
void fieldsOf(action::Match& a, auto& file)            { file("targets", a.targets); file("other", a.event); }
void fieldsOf(action::AcceptEstimate& a, auto& file)   { file("targets", a.targets); }
void fieldsOf(action::ShiftClock& a, auto& file)       { file("duration_ns", a.shift, {-maxDuration, maxDuration}); }
void fieldsOf(action::Reparent& a, auto& file)         { file("targets", a.targets); file("other", a.parent); }
void fieldsOf(action::AddDependency& a, auto& file)    { file("edges", a.edges); }
void fieldsOf(action::RemoveDependency& a, auto& file) { file("edges", a.edges); }
void fieldsOf(action::RemoveDangling& a, auto& file)   { file("targets", a.targets); }
void fieldsOf(action::Drop& a, auto& file)             { file("targets", a.targets); }
void fieldsOf(action::KeepTracedProcess&, auto&)       {}
void fieldsOf(action::TrimToOverlap&, auto&)           {}
void fieldsOf(action::Accept& a, auto& file)           { file("problem", a.problem); file("only", a.only); }
void fieldsOf(action::FillRanks& a, auto& file)        { file("world_size", a.worldSize, {1, limits::ranks}); }
void fieldsOf(action::SetWorldSize& a, auto& file)     { file("world_size", a.worldSize, {2, limits::ranks}); }
// clang-format on

void fieldsOf(action::SetTime& a, auto& file)
{
    file("targets", a.targets);
    file("start_ns", a.start, {1, maxTime});
    file("duration_ns", a.duration, {0, maxDuration});
}

void fieldsOf(action::EditComm& a, auto& file)
{
    file("targets", a.targets);
    file("type", a.edit.type);
    file("bytes", a.edit.bytes, {0, maxCommBytes});
    file("group", a.edit.group);
    file("peer", a.edit.peer, {0, limits::ranks});
}

void fieldsOf(Selector& selector, auto& file)
{
    file("pattern", selector.pattern);
    file("ranks", selector.ranks, {0, limits::ranks});
}

void fieldsOf(action::MarkComm& a, auto& file)
{
    fieldsOf(a.selector, file);
    file("type", a.type);
    file("bytes", a.bytes, {0, maxCommBytes});
    file("group", a.group);
}

void fieldsOf(action::Scale& a, auto& file)
{
    fieldsOf(a.selector, file);
    file("factor", a.factor);
}

void fieldsOf(action::SetTrim& a, auto& file)
{
    file.optional("annotation", a.trim.annotation);
    file("iterations", a.trim.iterations, {0, none - 1});
    file("times_ns", a.trim.times, {0, maxTime});
}

/// Calls `visit(action)` with a blank action of each kind that a file can name.
template <std::size_t At = 0>
void forEachKind(auto visit)
{
    using Each = std::variant_alternative_t<At, Action>;
    if constexpr (!std::same_as<Each, action::Unusable>)
        visit(Each());
    if constexpr (At + 1 < std::variant_size_v<Action>)
        forEachKind<At + 1>(visit);
}

class Writer {
public:
    explicit Writer(Json& json) : m_json(json) {}

    template <typename Value>
    void operator()(const char* key, const Value& value, Range = {})
    {
        m_json[key] = jsonOf(value);
    }
    template <typename Value>
    void operator()(const char* key, const std::optional<Value>& value, Range = {})
    {
        if (value)
            m_json[key] = jsonOf(*value);
    }
    void optional(const char* key, const std::string& text)
    {
        if (!text.empty())
            m_json[key] = text;
    }

private:
    static Json jsonOf(const auto& value) { return value; }
    static Json jsonOf(CommType type) { return describe(type); }
    static Json jsonOf(const OffsetRange& range) { return offsetText(range); }
    static Json jsonOf(const RecordOffset& place) { return offsetText({place, place.offset}); }
    static Json jsonOf(const std::pair<RecordOffset, RecordOffset>& edge)
    {
        return Json::array({jsonOf(edge.first), jsonOf(edge.second)});
    }
    template <typename Item>
    static Json jsonOf(const std::vector<Item>& items)
    {
        Json list = Json::array();
        for (const Item& item : items)
            list.push_back(jsonOf(item));
        return list;
    }

    Json& m_json;
};

class Reader {
public:
    explicit Reader(const Json& json) : m_json(json) {}

    std::set<std::string> known; ///< The keys that were asked for.
    std::string missing;         ///< One of them that must be there, and is not.

    template <typename Value>
    void operator()(const char* key, Value& value, Range range = {})
    {
        if (has(key))
            read(key, m_json[key], value, range);
        else
            missing = key;
    }
    template <typename Value>
    void operator()(const char* key, std::optional<Value>& value, Range range = {})
    {
        if (has(key))
            read(key, m_json[key], value.emplace(), range);
    }
    void optional(const char* key, std::string& text)
    {
        if (has(key))
            text = string(key, m_json[key]);
    }

private:
    static void read(const char* key, const Json& json, double& factor, Range)
    {
        if (!json.is_number() || json < 0 || json > action::Scale::largestFactor)
            saved::refuse(key, json);
        factor = json.get<double>();
    }

    bool has(const char* key)
    {
        known.insert(key);
        return m_json.contains(key);
    }

    static void read(const char* key, const Json& json, std::string& text, Range) { text = string(key, json); }
    template <std::integral Number>
    static void read(const char* key, const Json& json, Number& value, Range range)
    {
        value = static_cast<Number>(number(key, json, range.lowest, range.highest));
    }
    template <std::integral Number>
    static void read(const char* key, const Json& json, std::pair<Number, Number>& span, Range range)
    {
        read(key, array(key, json, 2)[0], span.first, range);
        read(key, json[1], span.second, {span.first, range.highest});
    }
    static void read(const char* key, const Json& json, CommType& type, Range)
    {
        type = commTypeOf(string(key, json));
        if (json != describe(type))
            refuse(key, json);
    }
    static void read(const char* key, const Json& json, OffsetRange& places, Range)
    {
        const auto parsed = parseOffsetRange(string(key, json));
        if (!parsed)
            refuse(key, json);
        places = *parsed;
    }
    static void read(const char* key, const Json& json, RecordOffset& place, Range)
    {
        OffsetRange places;
        read(key, json, places, {});
        place = places.first;
    }
    static void read(const char* key, const Json& json, std::pair<RecordOffset, RecordOffset>& edge, Range)
    {
        read(key, array(key, json, 2)[0], edge.first, {});
        read(key, json[1], edge.second, {});
    }
    template <typename Item>
    static void read(const char* key, const Json& json, std::vector<Item>& items, Range)
    {
        for (const Json& item : array(key, json))
            read(key, item, items.emplace_back(), {});
    }

    const Json& m_json;
};

bool isFieldOfAnyKind(const std::string& key)
{
    const Json nothing = Json::object();
    Reader reader(nothing);
    forEachKind([&](auto blank) { fieldsOf(blank, reader); });
    return reader.known.contains(key);
}

/// `fields` are a repair's, less those that every repair has.
template <typename Each>
Action readAction(Each each, const Json& fields)
{
    Reader reader(fields);
    fieldsOf(each, reader);
    std::string fault = reader.missing.empty() ? "" : fmt::format("it lacks \"{}\"", reader.missing);
    for (const auto& field : fields.items()) {
        if (reader.known.contains(field.key()))
            continue;
        if (!isFieldOfAnyKind(field.key()))
            throw Failure(fmt::format("\"{}\" is not a field of a repair", shortened(field.key())));
        fault = fmt::format("a repair of the kind {} cannot use \"{}\"", Each::kind, field.key());
    }
    if (fault.empty())
        return each;
    // Each rank reports a repair that was meant for all of them.
    const Reach reach = Each::reach == Reach::OneRank ? Reach::OneRank : Reach::EachRank;
    return action::Unusable{std::string(Each::kind), reach, jsonText(fields), fault};
}

void writeAction(const action::Unusable& unusable, Json& json)
{
    json.update(parseJson(unusable.fields));
}

void writeAction(auto each, Json& json)
{
    Writer writer(json);
    fieldsOf(each, writer);
}

} // namespace

Json repairToJson(const Repair& repair)
{
    Json json = {{"kind", repair.kind()}, {"label", repair.label}};
    if (!repair.forAllRanks())
        json["rank"] = repair.rank;
    if (!repair.enabled)
        json["enabled"] = false;
    std::visit([&json](const auto& each) { writeAction(each, json); }, repair.action);
    return json;
}

Repair repairFromJson(const Json& json)
{
    const std::string kind = string("kind", member(json, "kind"));
    Json fields = json;
    for (const char* common : {"kind", "label", "rank", "enabled"})
        fields.erase(common);
    // A rule is for all ranks, so a `rank` can only mean what `ranks` does.
    const bool isRuleForOneRank = json.contains("pattern") && json.contains("rank") && !json.contains("ranks");
    if (isRuleForOneRank)
        fields["ranks"] = {json["rank"], json["rank"]};
    std::optional<Action> found;
    forEachKind([&](auto blank) {
        if (blank.kind == kind)
            found = readAction(blank, fields);
    });
    if (!found)
        refuse("kind", kind);

    Repair repair{std::move(*found)};
    if (json.contains("label"))
        repair.label = string("label", json["label"]);
    if (repair.label.empty())
        repair.label = kind;
    if (json.contains("rank") && !repair.forAllRanks())
        repair.rank = static_cast<int>(number("rank", json["rank"], 0, limits::ranks));
    if (const Json& enabled = member(json, "enabled"); json.contains("enabled"))
        repair.enabled = enabled.is_boolean() ? enabled.get<bool>() : number("enabled", enabled, 0, 1) != 0;
    return repair;
}

} // namespace tracemend
