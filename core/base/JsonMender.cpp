#include "core/base/JsonMender.h"

#include "core/base/Json.h"
#include "core/base/JsonText.h"
#include "core/base/Limits.h"
#include "core/base/Text.h"

#include <array>

namespace tracemend {
namespace {

constexpr std::size_t longestKey = 80;

/// The keys that can follow a record's name. Only one of these ends a name that has raw quotes in it.
constexpr std::array keysAfterName = {"id",      "ctrl_deps", "parent", "rf_id",     "pid",  "tid",
                                      "ph",      "cat",       "ts",     "dur",       "args", "inputs",
                                      "outputs", "attrs",     "scope",  "op_schema", "s",    "bp"};

class Mender {
public:
    using Visit = std::function<bool(std::string_view)>;

    Mender(std::string_view text, const Visit* visit) : m_text(text), m_visit(visit) {}

    bool visitAccepted() const { return m_visitAccepted; }

    Mended run()
    {
        m_at = skipSpace(m_text, 0);
        if (peek(m_at) != '{' && peek(m_at) != '[')
            return {};
        bool going = value();
        while (going && !m_open.empty())
            going = step();
        m_result.complete = m_open.empty();
        m_result.consumed = m_at;
        if (!m_result.complete) {
            m_result.json.resize(m_validSize);
            m_result.json.append(m_open.rbegin(), m_open.rend());
        }
        return std::move(m_result);
    }

private:
    char peek(std::size_t at) const { return at < m_text.size() ? m_text[at] : '\0'; }
    bool inObject() const { return m_open.back() == '}'; }

    void note(std::string_view fault)
    {
        if (!contains(m_result.faults, fault))
            (m_result.faults += m_result.faults.empty() ? "" : ", ") += fault;
    }

    /// Reads one member, one element or one closing bracket.
    bool step()
    {
        int commas = 0;
        for (m_at = skipSpace(m_text, m_at); peek(m_at) == ','; m_at = skipSpace(m_text, m_at + 1))
            ++commas;
        const bool closes = peek(m_at) == m_open.back();
        const bool needsComma = !closes && m_result.json.back() != '{' && m_result.json.back() != '[';
        if (m_at < m_text.size() && commas != (needsComma ? 1 : 0))
            note(commas ? "a surplus comma" : "an absent comma");
        if (closes) {
            m_result.json += m_text[m_at++];
            m_open.pop_back();
            m_validSize = m_result.json.size();
            return true;
        }
        if (needsComma)
            m_result.json += ',';
        m_isName = false;
        return (!inObject() || key()) && value();
    }

    /// The offset of the colon behind the key that starts at `at`, or npos.
    std::size_t colonOfKey(std::size_t at, std::size_t longest, std::string_view& name) const
    {
        if (peek(at) != '"')
            return npos;
        const std::size_t length = stringLength(m_text.substr(at, longest));
        if (length == 0)
            return npos;
        name = m_text.substr(at + 1, length - 2);
        const std::size_t colon = skipSpace(m_text, at + length);
        return peek(colon) == ':' ? colon : npos;
    }

    bool key()
    {
        std::string_view name;
        const std::size_t colon = colonOfKey(m_at, npos, name);
        if (colon == npos)
            return false;
        if (m_visit && m_open.size() == 1 && (*m_visit)(name)) {
            m_visitAccepted = true;
            return false;
        }
        m_isName = m_open.size() == 1 && name == "name";
        appendString(name);
        m_result.json += ':';
        m_at = skipSpace(m_text, colon + 1);
        return true;
    }

    bool value()
    {
        const char first = peek(m_at);
        if (first == '{' || first == '[') {
            constexpr std::ptrdiff_t objectsWorthVisiting = 4; // keeps a search for records linear
            m_result.tooDeep = m_open.size() == limits::nesting;
            if (m_result.tooDeep || (m_visit && std::ranges::count(m_open, '}') > objectsWorthVisiting))
                return false;
            m_open += first == '{' ? '}' : ']';
            m_result.json += m_text[m_at++];
        } else if (!(first == '"' ? string() : scalar())) {
            return false;
        }
        m_validSize = m_result.json.size();
        return true;
    }

    bool scalar()
    {
        const std::size_t end = m_text.find_first_of(",{}[]\":\r\n\t ", m_at);
        if (end == npos)
            return false;
        const std::string_view token = m_text.substr(m_at, end - m_at);
        if (token.empty()) {
            if (!inObject() || (peek(end) != ',' && peek(end) != '}'))
                return false;
            note("a key with no value");
            m_result.json += "null";
        } else if (isJsonScalar(token)) {
            m_result.json += token;
        } else {
            note("a bare word such as inf or nan");
            appendString(token);
        }
        m_at = end;
        return true;
    }

    /// Whether what follows a quote is what follows a string value.
    bool endsString(std::size_t quote) const
    {
        std::size_t at = skipSpace(m_text, quote + 1);
        if (peek(at) == m_open.back()) {
            const char after = peek(skipSpace(m_text, at + 1));
            if (m_open.size() == 1)
                return after != '"' && (after == '\0' || contains(",{]", {&after, 1}));
            return after == '\0' || contains(",}]", {&after, 1}) || (after == '"' && startsKey(at + 1));
        }
        const bool comma = peek(at) == ',';
        while (peek(at) == ',')
            at = skipSpace(m_text, at + 1);
        const char next = peek(at);
        if (comma && next == m_open.back())
            return true;
        if (inObject())
            return startsKey(at);
        if (!comma)
            return next == '"' && at > quote + 1;
        const std::string_view rest = m_text.substr(at);
        return contains("\"[{-0123456789", {&next, 1}) || rest.starts_with("true") || rest.starts_with("false") ||
               rest.starts_with("null") || rest.starts_with("inf") || rest.starts_with("nan");
    }

    bool startsKey(std::size_t at) const
    {
        std::string_view name;
        return colonOfKey(skipSpace(m_text, at), longestKey, name) != npos &&
               (!m_isName || std::ranges::find(keysAfterName, name) != keysAfterName.end());
    }

    /// The quote that ends a string in which nothing is escaped. JSON inside it, as in a list of process groups,
    /// must close before the string can.
    std::size_t findRawEnd() const
    {
        const bool holdsJson = m_text.substr(m_at + 1).starts_with("[{") || peek(m_at + 1) == '{';
        constexpr std::size_t jsonLookAhead = 8192;
        std::size_t firstFit = npos;
        int depth = 0;
        for (std::size_t at = m_at + 1; at < m_text.size() && (firstFit == npos || at < firstFit + jsonLookAhead);
             ++at) {
            const char c = m_text[at];
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
            if (c != '"' || !endsString(at))
                continue;
            if (!holdsJson || (depth == 0 && (firstFit == npos || contains("}]", m_text.substr(at - 1, 1)))))
                return at;
            firstFit = std::min(firstFit, at);
            if (depth <= 0)
                break;
        }
        return firstFit;
    }

    bool string()
    {
        const std::size_t length = stringLength(m_text.substr(m_at));
        const bool soundEnd = length != 0 && endsString(m_at + length - 1);
        const bool opensJson = soundEnd && m_text[m_at + length - 2] == '{' && length <= 4;
        const std::size_t end = soundEnd && !opensJson ? m_at + length - 1 : findRawEnd();
        if (end == npos)
            return false;
        appendString(m_text.substr(m_at + 1, end - m_at - 1));
        m_at = end + 1;
        return true;
    }

    /// Content that is not valid as it stands was written with no escaping at all, so its backslashes are literal.
    void appendString(std::string_view content)
    {
        if (m_visit) {
            m_result.json += "\"\"";
        } else if (isJsonStringContent(content)) {
            ((m_result.json += '"') += content) += '"';
        } else {
            const std::string valid = validUtf8(content);
            note(valid != content ? "bytes that are not UTF-8" : "a raw quote, backslash or control character");
            m_result.json += Json(valid).dump();
        }
    }

    std::string_view m_text;
    const Visit* m_visit;
    std::size_t m_at = 0;
    std::string m_open; ///< The closing brackets that are due.
    std::size_t m_validSize = 0;
    bool m_isName = false;
    bool m_visitAccepted = false;
    Mended m_result;
};

} // namespace

Mended mendJson(std::string_view text)
{
    return Mender(text, nullptr).run();
}

bool anyKey(std::string_view text, const std::function<bool(std::string_view)>& visit)
{
    Mender mender(text, &visit);
    mender.run();
    return mender.visitAccepted();
}

Json parseMended(std::string_view text)
{
    // The depth is checked first because copying and printing a Json recurse.
    Json value = isShallow(text) ? parseJson(text) : Json();
    if (value.is_null())
        value = parseJson(mendJson(text).json);
    return value;
}

} // namespace tracemend
