// What WAL records mean for the cache.
#pragma once

#include "src/cache/directory.h"

extern "C" {
#include "access/xlogreader.h"
}

namespace pg_gpu {

// Collects the changes of many records, so that the directory is locked once for them all.
class WalChanges {
public:
    // Of the record that the reader has just read.
    void add(XLogReaderState* reader);
    [[nodiscard]] size_t size() const { return changes_.size(); }
    void clear() { changes_.clear(); }

    // The directory must be locked exclusively. Tables are looked up only now, so one that was added while the
    // records were being read misses nothing.
    void apply() const;

private:
    enum class Scope : uint8_t { kBlock, kBlocksFrom, kFile, kDatabase };

    struct Change {
        Scope scope;
        FileKey file;
        BlockNumber block;
        XLogRecPtr position;
        TransactionId writer;  // or InvalidTransactionId
    };

    void add_file_changes(XLogReaderState* reader);

    Vector<Change> changes_;
};

}  // namespace pg_gpu
