#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace tracemend {

/// Random access to a gzip file of any number of members, with no temporary file. The inflater's state is kept at
/// the start of each block (2% of the content's size), so any read costs one block's inflation at most.
class GzipBlocks {
public:
    using ReadStored = std::function<std::size_t(std::uint64_t offset, char* buffer, std::size_t size)>;

    GzipBlocks(std::string name, ReadStored readStored);
    ~GzipBlocks();

    std::size_t read(std::uint64_t offset, char* buffer, std::size_t size);
    std::uint64_t storedOffset(std::uint64_t offset);
    std::string fault();
    void dropCache();

private:
    struct Checkpoint;
    struct Block {
        std::size_t number = 0;
        std::size_t size = 0;
        std::unique_ptr<char[]> bytes;
    };

    const Block* findBlock(std::size_t number);
    const Block& inflateBlock(std::size_t number);
    bool beginNextMember(Checkpoint& at);

    std::string m_name;
    ReadStored m_readStored;
    std::mutex m_mutex;
    std::vector<std::unique_ptr<Checkpoint>> m_checkpoints;
    std::list<Block> m_cache; ///< Most recently used first.
    bool m_endKnown = false;
    std::string m_fault;
};

} // namespace tracemend
