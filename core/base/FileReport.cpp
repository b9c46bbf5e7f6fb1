#include "core/base/FileReport.h"

#include "core/base/Json.h"

#include <isa-l/crc64.h>

namespace tracemend {

void Fingerprint::add(const char* data, std::size_t size)
{
    bytes += size;
    crc64 = crc64_ecma_refl(crc64, reinterpret_cast<const unsigned char*>(data), size);
}

void FileReport::add(Damage found)
{
    constexpr std::size_t mostListed = 100'000;
    ++damageCount;
    lostCount += found.lost ? 1 : 0;
    if (damage.size() < mostListed)
        damage.push_back(std::move(found));
}

const Json& FileReport::header() const
{
    static const Json empty = Json::object();
    return storedHeader ? *storedHeader : empty;
}

void FileReport::setHeader(Json header)
{
    storedHeader = std::make_shared<const Json>(std::move(header));
}

} // namespace tracemend
