#include "src/runtime/alphabets.h"

extern "C" {
#include "storage/ipc.h"
#include "storage/shmem.h"
}

namespace pg_gpu {
namespace {

struct Entry {
    std::atomic<bool> is_taken;
    std::atomic<bool> is_written;
    SharedAlphabet alphabet;
};

using Entries = std::array<Entry, 64>;
Entries* entries = nullptr;

}  // namespace

bool recall_alphabet(SharedAlphabet& wanted) {
    const auto* found = std::ranges::find_if(*entries, [&](const Entry& entry) {
        return entry.is_written && entry.alphabet.database == wanted.database &&
               entry.alphabet.collation == wanted.collation && entry.alphabet.creator == wanted.creator;
    });
    if (found != entries->end()) wanted = found->alphabet;
    return found != entries->end();
}

void share_alphabet(const SharedAlphabet& alphabet) {
    if (SharedAlphabet known = alphabet; recall_alphabet(known)) return;
    auto* own = std::ranges::find_if(*entries, [](Entry& entry) { return !entry.is_taken.exchange(true); });
    if (own == entries->end()) return;
    own->alphabet = alphabet;
    own->is_written = true;
}

void request_alphabet_memory() { RequestAddinShmemSpace(sizeof(Entries)); }

void create_alphabet_memory() {
    bool found = false;
    entries = new (ShmemInitStruct("pg_gpu alphabets", sizeof(Entries), &found)) Entries{};
}

}  // namespace pg_gpu
