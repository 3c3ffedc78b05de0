// What has been learnt of collations' orders, shared so that a new session need not learn it again.
//
// An entry is written once and never removed. When all are taken, sessions keep what they learn to themselves.
#pragma once

#include "src/server.h"

namespace pg_gpu {

struct SharedAlphabet {
    // Latin-1, Latin Extended-A and the common Cyrillic letters lie below it.
    static constexpr uint32_t kCodes = 0x460;

    Oid database;
    Oid collation;
    TransactionId creator;  // of the row that defines it, since an OID can be used again
    std::array<uint8_t, kCodes> places;
};

// Fills in its places, or returns false.
bool recall_alphabet(SharedAlphabet& wanted);
void share_alphabet(const SharedAlphabet& alphabet);

void request_alphabet_memory();
void create_alphabet_memory();

}  // namespace pg_gpu
