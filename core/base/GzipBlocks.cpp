#include "core/base/GzipBlocks.h"

#include "core/base/Limits.h"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <cstring>

namespace tracemend {
namespace {

constexpr std::size_t blockSize = std::size_t{4} << 20;
constexpr std::size_t inputSize = std::size_t{128} << 10;
constexpr std::size_t cachedBlocks = 4;

} // namespace

struct GzipBlocks::Checkpoint {
    inflate_state state{}; // holds its own window, and no pointer that outlives a call
    std::uint64_t stored = 0;
};

GzipBlocks::GzipBlocks(std::string name, ReadStored readStored)
    : m_name(std::move(name)), m_readStored(std::move(readStored))
{
    auto first = std::make_unique<Checkpoint>();
    isal_inflate_init(&first->state);
    first->state.crc_flag = ISAL_GZIP;
    m_checkpoints.push_back(std::move(first));
}

GzipBlocks::~GzipBlocks() = default;

std::size_t GzipBlocks::read(std::uint64_t offset, char* buffer, std::size_t size)
{
    const std::lock_guard lock(m_mutex);
    std::size_t done = 0;
    while (done < size) {
        const Block* block = findBlock((offset + done) / blockSize);
        const std::size_t within = (offset + done) % blockSize;
        if (!block || within >= block->size)
            break;
        const std::size_t count = std::min(size - done, block->size - within);
        std::memcpy(buffer + done, block->bytes.get() + within, count);
        done += count;
    }
    return done;
}

std::uint64_t GzipBlocks::storedOffset(std::uint64_t offset)
{
    const std::lock_guard lock(m_mutex);
    return m_checkpoints[std::min<std::size_t>(offset / blockSize, m_checkpoints.size() - 1)]->stored;
}

std::string GzipBlocks::fault()
{
    const std::lock_guard lock(m_mutex);
    return m_fault;
}

void GzipBlocks::dropCache()
{
    const std::lock_guard lock(m_mutex);
    m_cache.clear();
}

const GzipBlocks::Block* GzipBlocks::findBlock(std::size_t number)
{
    for (auto block = m_cache.begin(); block != m_cache.end(); ++block) {
        if (block->number == number) {
            m_cache.splice(m_cache.begin(), m_cache, block);
            return &m_cache.front();
        }
    }
    while (number >= m_checkpoints.size() && !m_endKnown)
        inflateBlock(m_checkpoints.size() - 1);
    return number < m_checkpoints.size() ? &inflateBlock(number) : nullptr;
}

bool GzipBlocks::beginNextMember(Checkpoint& at)
{
    char magic[2] = {};
    if (m_readStored(at.stored, magic, 2) != 2 || magic[0] == 0)
        return false; // the end, or the padding of a tape block
    if (magic[0] != '\x1f' || magic[1] != '\x8b') {
        m_fault = "other data follows the gzip stream";
        return false;
    }
    isal_inflate_reset(&at.state);
    at.state.crc_flag = ISAL_GZIP;
    return true;
}

const GzipBlocks::Block& GzipBlocks::inflateBlock(std::size_t number)
{
    Block block;
    if (m_cache.size() == cachedBlocks) {
        block = std::move(m_cache.back());
        m_cache.pop_back();
    } else {
        block.bytes = std::make_unique_for_overwrite<char[]>(blockSize);
    }
    block.number = number;
    block.size = 0;

    auto at = std::make_unique<Checkpoint>(*m_checkpoints[number]);
    inflate_state& state = at->state;
    std::vector<char> input(inputSize);
    bool ended = false;
    while (!ended && block.size < blockSize) {
        if (state.block_state == ISAL_BLOCK_FINISH && !beginNextMember(*at)) {
            ended = true;
            break;
        }
        const std::size_t available = m_readStored(at->stored, input.data(), input.size());
        state.next_in = reinterpret_cast<std::uint8_t*>(input.data());
        state.avail_in = static_cast<std::uint32_t>(available);
        state.next_out = reinterpret_cast<std::uint8_t*>(block.bytes.get() + block.size);
        state.avail_out = static_cast<std::uint32_t>(blockSize - block.size);
        const int result = isal_inflate(&state);
        const bool stalled = state.avail_in == available && blockSize - state.avail_out == block.size;
        at->stored += available - state.avail_in;
        block.size = blockSize - state.avail_out;
        if (result == ISAL_INCORRECT_CHECKSUM)
            m_fault = "the gzip checksum is wrong, so some of the content may be too";
        else if (result != ISAL_DECOMP_OK)
            m_fault = fmt::format("the gzip stream is corrupt near compressed byte {}", at->stored);
        else if (stalled && state.block_state != ISAL_BLOCK_FINISH)
            m_fault = "the gzip stream is cut short";
        else
            continue;
        ended = true;
    }

    const std::uint64_t inflated = number * blockSize + block.size;
    if (inflated > limits::inflatedFreely && inflated / limits::inflationRatio > at->stored)
        throw Failure(fmt::format("{} inflates to over {} times its size, which is the limit; real traces reach 35",
                                  m_name, limits::inflationRatio));
    if (ended)
        m_endKnown = true;
    else if (number + 1 == m_checkpoints.size())
        m_checkpoints.push_back(std::move(at));
    m_cache.push_front(std::move(block));
    return m_cache.front();
}

} // namespace tracemend
