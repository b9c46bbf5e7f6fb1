#include "app/cli/Rules.h"

#include "core/base/Numbers.h"

#include <charconv>
#include <fmt/format.h>

namespace tracemend::cli {

Repair parseCommunicationRule(std::string_view text)
{
    const auto refuse = [whole = text](const std::string& fault) {
        return Failure(fmt::format("--communication takes SELECTOR=TYPE[,bytes=N][,group=NAME], and \"{}\" {}",
                                   printable(whole), fault));
    };
    // A kernel's name may hold commas, so the rule is taken apart from its end.
    action::MarkComm mark;
    for (std::size_t comma = text.rfind(','); comma != npos; comma = text.rfind(',')) {
        const std::string_view option = text.substr(comma + 1);
        if (option.starts_with("bytes=")) {
            const auto bytes = parseInteger(option.substr(6));
            if (!bytes || *bytes > maxCommBytes)
                throw refuse("has no whole number of bytes");
            mark.bytes = static_cast<std::int64_t>(*bytes);
        } else if (option.starts_with("group=") && option.size() > 6) {
            mark.group = validUtf8(option.substr(6));
        } else {
            break;
        }
        text = text.substr(0, comma);
    }

    const std::size_t equals = text.rfind('=');
    const std::string_view type = equals == npos ? "" : text.substr(equals + 1);
    mark.type = commTypeOf(type);
    if (type != (mark.type == CommType::Unknown ? "compute" : describe(mark.type)))
        throw refuse("has no TYPE: all-reduce, all-gather, reduce-scatter, all-to-all, broadcast, reduce, gather, "
                     "scatter, barrier, send, recv or compute");
    if (mark.type == CommType::Unknown && (mark.bytes || mark.group))
        throw refuse("gives compute a size or a group");
    mark.selector = Selector::parse(text.substr(0, equals));
    return makeMarkComm(mark);
}

Repair parseScaleRule(std::string_view text)
{
    const std::size_t equals = text.rfind('=');
    const std::string_view number = equals == npos ? "" : text.substr(equals + 1);
    double factor = -1;
    const auto parsed = std::from_chars(number.begin(), number.end(), factor);
    const bool isFactor = parsed.ptr == number.end() && factor >= 0 && factor <= action::Scale::largestFactor;
    if (!isFactor)
        throw Failure(fmt::format("--scale takes SELECTOR=FACTOR, with a factor from 0 to a million, and not \"{}\"",
                                  printable(text)));
    return makeScale({Selector::parse(text.substr(0, equals)), factor});
}

} // namespace tracemend::cli
